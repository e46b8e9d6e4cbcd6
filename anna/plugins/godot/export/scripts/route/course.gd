# The course of a model that follows a route: one planned on the level's map, or a list of points.

const Godot = preload("godot.gd")
const Guide = preload("guide.gd")
const Map = preload("map.gd")
const Model = preload("model.gd")
const Observation = preload("route_observation.gd")
const Quarry = preload("quarry.gd")
const Scout = preload("scout.gd")
const Trail = preload("trail.gd")

const FIRST_TOP: int = Observation.RAYS + Model.RAY_COUNT  # in the senses
const STRAYED: float = 1.0  # metres that a goal moves before the line to it is felt out again
const FARTHEST: float = 100.0  # metres off the map that a goal may be

var is_sure: bool = false  # the goal is where the target is now
var bottom: float = -INF  # the height below which it has left the level
var milestone: int = 0  # a new value means progress
var wait: float = 0.0  # seconds that platforms may hold it up
var has_leap: bool = false  # in sight, or under way

var _sight
var _scout: Scout
var _offset: Vector3  # of the level
var _quarry: Quarry = Quarry.new()
var _guide = Guide.new(Godot.new()) if Map.BYTES > 0 else null
var _trail = null
var _path: Array = []
var _seen = null  # where the target was
var _goal = null
var _target: int = Guide.NONE  # the level's own target in the air, if the goal is one
var _aimed_at = null  # the goal that the guide or the trail has


func attach(sight, offset: Vector3) -> void:
	_sight = sight
	_scout = Scout.new(sight)
	_offset = offset
	_note_bottom()


# For a level other than the export's. True, since this course can do without.
func drop_map() -> bool:
	_guide = null
	return true


func is_following(points: Array) -> bool:
	return points == _path


# Takes the points on the way to the next goal, or none to leave the way to the map.
func follow(points: Array) -> void:
	if points.size() > 0 or _path.size() > 0:
		_path = points
		_aimed_at = null
		_seen = null
		_note_bottom()


# Null if the target has not stood anywhere yet. Its floor is at most `depth` below it.
func goal_of(point: Vector3, followed: Node, depth: float):
	if is_sure and _seen != null and point == _seen:
		return _goal
	_seen = point
	_target = Guide.NONE
	if _guide != null and _path.size() == 0 and not (followed and followed.has_method("is_on_floor")):
		var middle: Vector3 = point - _offset + Vector3.DOWN * Model.GOAL_RADIUS / 4.0
		_target = _guide.roadmap.target_near(middle, Model.GOAL_RADIUS / 2.0)
	if _target != Guide.NONE:
		is_sure = true
		_goal = _guide.roadmap.points[_target] + _offset
	else:
		_quarry.watch(point, followed, _sight.floor_within(point, Model.BODY.step_height / 2.0, depth))
		is_sure = _quarry.is_settled
		_goal = _quarry.goal
	return _goal


# For a pilot that is near the goal. One that stopped in the middle of a leap would fall.
func counts_as_arrival(pilot) -> bool:
	if not is_sure or not _is_on_last_stretch(pilot.feet):
		return false
	if _target != Guide.NONE or not _quarry.has_floor:
		return true
	var rise: float = _goal.y - pilot.feet.y
	if rise > Model.BODY.height / 2.0:
		return false
	return pilot.grounded or _sight.floor_within(pilot.feet, 0.0, Model.BODY.step_height + abs(rise)) != null


# Empty if there is no route. `seconds` have passed since the last call, or 0 if the pilot has stood since.
func observe(senses: Array, velocity: Vector3, seconds: float) -> Array:
	var feet: Vector3 = Vector3(senses[0], senses[1], senses[2])
	var is_grounded: bool = senses[Observation.GROUNDED] > 0.0
	var may_turn: bool = is_grounded or seconds == 0.0  # a leap is finished, whatever the target does
	var ahead = _guide
	if _guide == null or (_path.size() > 0 if may_turn else _trail != null):
		if may_turn and (_aimed_at == null or (_path.size() == 0 and _has_strayed(seconds))):
			_aimed_at = _goal
			_trail = Trail.new(_scout, feet, _path if _path.size() > 0 else [_goal])
		ahead = _trail
		_trail.look_ahead(feet, is_grounded)
	elif not _plan(senses, feet, may_turn, 0.0 if _trail != null else seconds):
		return []
	milestone = int(min(ahead.cost, 1000000.0))
	wait = ahead.wait
	has_leap = ahead.has_leap
	return Observation.observe(senses, velocity, ahead)


# A path may pass its own end on the way. One that is new in every frame never has a trail by now.
func _is_on_last_stretch(feet: Vector3) -> bool:
	if _path.size() > 0 and _aimed_at != null:
		return _trail.is_on_last_stretch()
	for point in _path:
		if point.distance_to(_goal) > feet.distance_to(_goal) + STRAYED:
			return false
	return true


func _has_strayed(seconds: float) -> bool:
	var reach: float = min(STRAYED, _trail.feet.distance_to(_goal) / 4.0)
	return seconds == 0.0 or _goal.distance_to(_aimed_at) > reach


func _plan(senses: Array, feet: Vector3, may_turn: bool, seconds: float) -> bool:
	_trail = null
	var tops: Array = []
	for at in range(FIRST_TOP, senses.size(), 3):
		tops.append(Vector3(senses[at], senses[at + 1], senses[at + 2]) - _offset)
	var is_grounded: bool = senses[Observation.GROUNDED] > 0.0
	_guide.locate(feet - _offset, is_grounded, senses[Observation.FALL_SPEED], tops, seconds)
	if may_turn and (_aimed_at == null or _goal != _aimed_at):
		_aimed_at = _goal
		if not _guide.aim(_goal - _offset, _target):
			_aim_off_the_map()
	_guide.look_ahead()
	return not _guide.is_cut_off


# Such a goal is reached from the nearest point of the map, if the floor leads from there to it.
func _aim_off_the_map() -> void:
	var last: int = _guide.roadmap.point_near(_goal - _offset)
	if last != Guide.NONE and _quarry.has_floor:
		var start: Vector3 = _guide.roadmap.points[last] + _offset
		if start.distance_to(_goal) < FARTHEST and _scout.arrives(_scout.walk(start, _goal), _goal):
			_guide.aim_past(last)


func _note_bottom() -> void:
	bottom = Map.BOTTOM + _offset.y if _guide != null and _path.size() == 0 else -INF
