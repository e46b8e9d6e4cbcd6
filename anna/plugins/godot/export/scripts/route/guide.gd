# Finds a pilot on the roadmap and shows it the route ahead, as in training. It works in the level's own
# coordinates. In the air, or off the mapped floor, the pilot's place stays as it was.
extends "ahead.gd"

const Map = preload("map.gd")
const Roadmap = preload("roadmap.gd")

const NONE: int = Roadmap.NONE
const END: int = Roadmap.END
const FLUSH: float = 0.1  # metres of height within which a platform and a floor are level
const MEETING: float = 3.0  # cycles within which two platforms meet

var roadmap: Roadmap
var is_cut_off: bool = false  # it stands on the map, and no route leads from there to the goal

var _height: float = Model.BODY.height
var _place: int = NONE
var _carrier: int = 0  # the number of the platform that it is aboard
var _tops: Array = []  # by platform number. Number 0 is the ground.
var _drifts: Array = []
var _plan: Dictionary = {}
var _is_aloft: bool = false  # the goal
var _goal_carrier: int = 0
var _beyond: float = 0.0  # metres from the last point to a goal off the map


func _init(godot) -> void:
	# The script itself holds the unpacked map, so that any number of navigators unpack it once.
	var shared = preload("map.gd") as Resource  # gdlint:ignore = duplicated-load
	if not shared.has_meta("unpacked"):
		shared.set_meta("unpacked", Roadmap.new(godot, shared))
	roadmap = shared.get_meta("unpacked")
	for _number in Map.PLATFORMS.size() + 1:
		_tops.append(Vector3())
		_drifts.append(Vector3())


# Finds the pilot, `seconds` after the last call. 0 seconds begin afresh.
func locate(at: Vector3, is_grounded: bool, fall_speed: float, tops: Array, seconds: float) -> void:
	var before: Vector3 = feet
	feet = at
	for number in range(1, _tops.size()):
		var moved: Vector3 = tops[number - 1] - _tops[number]
		var size: Vector3 = moved.abs()
		var is_smooth: bool = seconds > 0.0 and max(size.x, max(size.y, size.z)) < _height
		_drifts[number] = moved / seconds if is_smooth else Vector3()
		_tops[number] = tops[number - 1]
	var node: int = roadmap.node_under(feet, _height / 2.0) if is_grounded else NONE
	room = 0.0
	if node != NONE:
		_place = roadmap.places[node]
		room = roadmap.floor_rooms[node]
	elif seconds == 0.0:
		_place = roadmap.point_near(feet)
	_carrier = _platform_under(feet, node) if is_grounded and _tops.size() > 1 else 0
	if _carrier > 0:
		_place = _stop_of(_carrier)
		var way: Vector3 = _tops[_carrier] - feet
		room = max(Map.PLATFORMS[_carrier - 1].half_width - Vector2(way.x, way.z).length(), 0.0)
	if not is_grounded and seconds > 0.0:
		_note_triggers(before, fall_speed, seconds)
	is_aboard = _carrier > 0
	drift = _drifts[_carrier]
	is_cut_off = node != NONE or is_aboard


# Takes a goal on or over the mapped floor, on a platform, or at the level's own target `target`.
# False if it is none of those.
func aim(point: Vector3, target: int) -> bool:
	goal = point
	_is_aloft = false
	_beyond = 0.0
	_goal_carrier = 0
	if target != NONE:
		return _plan_to(target)
	var node: int = roadmap.node_under(goal, _height / 2.0)
	_goal_carrier = _platform_under(goal, node) if node == NONE else 0
	if _goal_carrier > 0:
		return _plan_to(_stop_of(_goal_carrier))
	if node == NONE:
		node = roadmap.node_near(goal, Model.GOAL_RADIUS, _height / 2.0, Model.RISE + _height)
		_is_aloft = node != NONE and goal.y - roadmap.heights[node] > _height / 2.0
	return _plan_to(NONE if node == NONE else roadmap.places[node])


# For a goal off the map, to which the pilot can walk from the point `last`.
func aim_past(last: int) -> void:
	_beyond = roadmap.points[last].distance_to(goal) + Map.CELL
	_plan_to(last)


# Fills in the route ahead. Call it after `locate` and `aim`.
func look_ahead() -> void:
	var is_direct: bool = (is_aboard and _carrier == _goal_carrier) or feet.distance_to(goal) < _beyond
	if _plan.size() == 0:
		_show([END, END, END, END, END])
		cost = feet.distance_to(goal)
		return
	var place: int = _plan.last if is_direct or _place == NONE else _place
	var nexts: Dictionary = _plan.nexts
	if not nexts.has(place):
		roadmap.extend(_plan, place)
	var one: int = nexts[place]
	var two: int = nexts[one]
	var three: int = nexts[two]
	_show([place, one, two, three, nexts[three]])
	is_cut_off = is_cut_off and _plan.costs[place] == INF
	cost = _plan.costs[place] if is_aboard else _plan.costs[one] + feet.distance_to(_planned(one))


func room_at(point: Vector3) -> float:
	return roadmap.room_at(point, _height / 2.0)


func _plan_to(last: int) -> bool:
	_plan = {} if last == NONE else roadmap.plan_to(last)
	return last != NONE


# `chain` is the pilot's place, and the next points.
func _show(chain: Array) -> void:
	first = _now(chain[1])
	second = _now(chain[2])
	third = _now(chain[3])
	wait = Map.PLATFORMS[_carrier - 1].cycle if is_aboard else 0.0
	has_leap = false
	for at in LOOK_AHEAD:
		var id: int = chain[at + 1]
		if _is_aloft if id == END else roadmap.arrivals[id] == Roadmap.LEAP:
			var platform: int = 0 if id == END else roadmap.platforms[id]
			has_leap = true
			take_off = _now(chain[at])
			landing = _now(id)
			landing_room = 1.0 if id == END else roadmap.rooms[id]
			landing_drift = _drifts[platform]
			shortfall = take_off.distance_to(_planned(chain[at])) + landing.distance_to(_planned(id))
			if platform > 0:
				wait = max(wait, Map.PLATFORMS[platform - 1].cycle) * (MEETING if is_aboard else 1.0)
			return


func _planned(id: int) -> Vector3:
	return goal if id == END else roadmap.points[id]


func _now(id: int) -> Vector3:
	if id == END:
		return goal
	var platform: int = roadmap.platforms[id]
	return _tops[platform] if platform > 0 else roadmap.points[id]


# `node` is the floor under the point, if any.
func _platform_under(point: Vector3, node: int) -> int:
	var is_level: bool = node != NONE and abs(roadmap.heights[node] - point.y) < FLUSH
	for number in range(_tops.size() - 1, 0, -1):
		var platform: Dictionary = Map.PLATFORMS[number - 1]
		var way: Vector3 = _tops[number] - point
		var is_over: bool = Vector2(way.x, way.z).length() < (platform.half_width if is_level else platform.reach)
		if is_over and abs(way.y) < (FLUSH if is_level else _height / 2.0 + platform.unevenness):
			return number
	return 0


# The point of a platform's track at which it is now.
func _stop_of(number: int) -> int:
	var best: int = NONE
	var least: float = INF
	for id in Map.PLATFORMS[number - 1].stops:
		var gap: float = _tops[number].distance_to(roadmap.points[id])
		if gap < least:
			best = id
			least = gap
	return best


# Puts a pilot that a pad has just thrown, or a teleporter has moved, at that trigger's point.
func _note_triggers(before: Vector3, fall_speed: float, seconds: float) -> void:
	var strides: float = 2.0 * Model.SPRINT_SPEED * seconds
	var margin: Vector3 = Vector3.ONE * (Model.BODY.radius + strides) + Vector3.UP * _height
	for number in Map.TRIGGER_POINTS.size():
		var trigger: Dictionary = Model.BODY.actors.triggers[number]
		var lost: float = trigger.vector[1] + fall_speed
		var has_fired: bool = lost > -0.1 and lost < Model.BODY.gravity * seconds + 0.1
		if trigger.teleports:
			has_fired = feet.distance_to(_vector(trigger.vector)) < strides + 0.5
		if has_fired:
			var low: Vector3 = _vector(trigger.low) - margin
			if AABB(low, _vector(trigger.high) + margin - low).has_point(before):
				_place = Map.TRIGGER_POINTS[number]


func _vector(numbers: Array) -> Vector3:
	return Vector3(numbers[0], numbers[1], numbers[2])
