# Shows a pilot the way along a list of points, with no map. The points are spaced as a roadmap's are, and
# wherever the floor between two of them breaks off, a take-off and a landing are put in.
extends "ahead.gd"

const Scout = preload("scout.gd")

const SPACING: int = 7  # probes between two points
const MARGIN: int = 3  # probes between a rim and the landing
const PASSED: float = 1.0  # metres from a point at which the next one is shown
const ASTRAY: float = 2.5  # metres from its stretch at which the pilot is looked for on the others
const USUAL_ROOM: float = 1.0  # metres
const KNOWN: int = 6  # points ahead that have been felt out

var _scout: Scout
var _given: Array
var _taken: int = 0  # of the given points
var _points: Array = []
var _landing_rooms: Dictionary = {}  # by the number of each point that is a landing
var _next: int = 1


func _init(scout: Scout, start: Vector3, points: Array) -> void:
	_scout = scout
	_given = points
	_points.append(start)


# A path may pass its own end on the way.
func is_on_last_stretch() -> bool:
	return _taken == _given.size() and _next >= _points.size() - 2


func look_ahead(at: Vector3, is_grounded: bool) -> void:
	feet = at
	_feel_ahead()
	if is_grounded:
		_move_on()
		_feel_ahead()
	first = _point(_next)
	second = _point(_next + 1)
	third = _point(_next + 2)
	goal = _point(_next + KNOWN - 1)
	has_leap = false
	for number in range(_next, _next + LOOK_AHEAD):
		if _landing_rooms.has(number):
			has_leap = true
			take_off = _points[number - 1]
			landing = _points[number]
			landing_room = _landing_rooms[number]
			break
	room = _room_by_leap(feet) if is_grounded else 0.0
	cost = feet.distance_to(first) - _next * SPACING * Scout.PROBE


func room_at(point: Vector3) -> float:
	return -1.0 if _scout.step(feet, point) == null else _room_by_leap(point)


func _room_by_leap(point: Vector3) -> float:
	return min(USUAL_ROOM, point.distance_to(take_off)) if has_leap else USUAL_ROOM


func _point(number: int) -> Vector3:
	return _points[number] if number < _points.size() else _points.back()


func _move_on() -> void:
	if _gap_to(_next) > ASTRAY:
		var nearest: int = _next
		for number in range(1, int(min(_next + LOOK_AHEAD, _points.size()))):
			if _gap_to(number) < _gap_to(nearest) - PASSED:
				nearest = number
		_next = nearest - 1 if _landing_rooms.has(nearest) and nearest > 1 else nearest
	while _next < _points.size() - 1:
		if _landing_rooms.has(_next + 1):  # a take-off stays ahead until the pilot has landed
			if not _has_landed(_next + 1):
				return
		elif _landing_rooms.has(_next):
			if not _has_landed(_next):
				return
		elif feet.distance_to(_points[_next]) > PASSED and _share_of(_next) < 1.0:
			return
		_next += 1


func _has_landed(number: int) -> bool:
	var weighted: Vector3 = Vector3(1, 4, 1)  # the two floors may be one above the other
	return ((_points[number] - feet) * weighted).length() < ((_points[number - 1] - feet) * weighted).length()


# How far the pilot has come on the stretch that ends at a point.
func _share_of(number: int) -> float:
	var stretch: Vector3 = _points[number] - _points[number - 1]
	return stretch.dot(feet - _points[number - 1]) / max(stretch.length_squared(), 0.000001)


func _gap_to(number: int) -> float:
	var start: Vector3 = _points[number - 1]
	return feet.distance_to(start + (_points[number] - start) * clamp(_share_of(number), 0.0, 1.0))


func _feel_ahead() -> void:
	while _taken < _given.size() and _points.size() < _next + KNOWN:
		var to: Vector3 = _scout.grounded(_given[_taken])
		_taken += 1
		if _taken == _given.size() or to.distance_to(_points.back()) > Scout.PROBE:
			_add_stretch(_points.back(), to)


func _add_stretch(from: Vector3, to: Vector3) -> void:
	var before: Array = _scout.walk(from, to)
	if _scout.arrives(before, to):
		_add_walk(before, to)
		return
	var after: Array = _scout.walk(to, from)
	var rim: Vector3 = after.back()
	var way: Vector3 = (to - from) * Scout.FLAT
	while before.size() > 1 and way.dot(rim - before.back()) < Scout.PROBE * way.length() / 2.0:
		before.pop_back()  # one floor goes on under the other
	if not _scout.is_open_above(before.back(), rim):
		_points.append(to)
		return
	_add_walk(before, before.back())
	var beyond: Array = []
	for at in range(int(max(after.size() - 1 - MARGIN, 0)), -1, -1):
		beyond.append(after[at])
	_landing_rooms[_points.size()] = beyond[0].distance_to(rim)
	_points.append(beyond[0])
	if beyond.size() > 1:
		_add_walk(beyond, to)


func _add_walk(floors: Array, end: Vector3) -> void:
	for at in range(SPACING, floors.size() - MARGIN, SPACING):
		_points.append(floors[at])
	_points.append(end)
