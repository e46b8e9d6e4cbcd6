# A game of shipped navigators, in the level that its scene holds. navigators.py puts `extends`, PLAY,
# `listen` and `json` around this. Targets lie on the floor on which every place leads to every other.

const Godot = preload("res://bench_ai/godot.gd")

const CROWD: int = 50
const WARM_UP: int = 60  # frames
const FRAMES: int = 1800
const QUERIES: int = 500
const LEGS: int = 40
const LEG_SECONDS: float = 60.0
const GRACE: float = 15.0  # seconds after the leader's arrival

var _godot = Godot.new()
var _random: RandomNumberGenerator = RandomNumberGenerator.new()
var _report: Dictionary = {}
var _roadmap
var _places: Array = []
var _navigators: Array = []
var _frames: Array = []
var _counts: Dictionary = {}  # of signals
var _seconds: float = 0.0  # of this leg
var _deadline: float = LEG_SECONDS
var _has_led: bool = false
var _took_off = null  # where the companion did


func _ready() -> void:
	get_tree().paused = false  # a game may open on a menu
	_random.seed = 1
	var began: int = _godot.microseconds()
	var map = load("res://bench_ai/map.gd")
	_roadmap = load("res://bench_ai/roadmap.gd").new(_godot, map)
	_report["load_ms"] = (_godot.microseconds() - began) / 1000.0
	_report["unpacked_bytes"] = map.BYTES
	_report["points"] = _roadmap.points.size()
	_find_places()
	_report["queries"] = _time_queries()
	for number in CROWD if PLAY == "crowd" else 2:
		var navigator = _godot.make("Node3D")
		navigator.set_script(load("res://bench_ai/navigator.gd"))
		navigator.policy.set_seed(number)
		add_child(navigator)
		navigator.set_physics_process(false)
		for event in ["target_reached", "unreachable", "fell", "stuck"]:
			listen(navigator, event, [number, event])
		_navigators.append(navigator)


func _physics_process(delta: float) -> void:
	var frame: int = _count("frames")
	if frame == WARM_UP / 2:
		_begin()
	if frame <= WARM_UP / 2:
		return
	var began: int = _godot.microseconds()
	for navigator in _navigators:
		navigator.advance(delta)
	if frame > WARM_UP:
		_frames.append((_godot.microseconds() - began) / 1000.0)
	if PLAY != "crowd":
		_watch_companion(delta)
	if _frames.size() == FRAMES if PLAY == "crowd" else _counts.get("legs", 0) == LEGS:
		_report["frames"] = _frames if PLAY == "crowd" else []
		_report["counts"] = _counts
		print("REPORT ", json(_report))
		set_physics_process(false)
		get_tree().quit()


func _begin() -> void:
	for navigator in _navigators:
		navigator.teleport(_somewhere())
		navigator.set_target(_somewhere())
	if PLAY != "crowd":
		_navigators[1].teleport(_navigators[0].global_transform.origin)
		_navigators[1].arrival_radius = 2.0
		_navigators[1].set_target(_navigators[0])


func _on_event(number: int, event: String) -> void:
	var who: String = "" if PLAY == "crowd" else ["leader ", "companion "][number]
	_count(who + event)
	if PLAY == "crowd":
		if event == "fell" or event == "unreachable":
			_navigators[number].teleport(_somewhere())
		_navigators[number].set_target(_somewhere())
	elif number == 0 and event == "target_reached":
		_has_led = true
		_deadline = _seconds + GRACE
	elif event == "fell" or (number == 0 and event == "unreachable"):
		_deadline = 0.0


# A leg counts if the leader arrives or the companion falls. It is followed if the two then meet.
func _watch_companion(delta: float) -> void:
	_seconds += delta
	var feet: Vector3 = _navigators[1].global_transform.origin
	if not _navigators[1].is_on_floor():
		_took_off = feet if _took_off == null else _took_off
	elif _took_off != null:
		if _roadmap.room_at((feet + _took_off) / 2.0, 1.0) < 0.0 and feet.distance_to(_took_off) > 2.0:
			_count("companion leaps")
		_took_off = null
	var gap: float = feet.distance_to(_navigators[0].global_transform.origin)
	var has_joined: bool = _has_led and gap < 4.0 and not _navigators[1].is_navigating()
	if not has_joined and _seconds < _deadline:
		return
	if _has_led or _navigators[1]._has_fallen:
		_count("legs")
	else:
		_count("legs that the leader failed")
	if has_joined:
		_count("followed")
		_navigators[0].set_target(_somewhere())
	else:
		_begin()
	_seconds = 0.0
	_deadline = LEG_SECONDS
	_has_led = false


func _find_places() -> void:
	var hubs: Dictionary = {}
	for node in _roadmap.places.size():
		if _roadmap.rooms[_roadmap.places[node]] > 0.0:
			hubs[_roadmap.places[node]] = true
	for _attempt in 5:
		var middle: int = hubs.keys()[_random.randi() % hubs.size()]
		var found: Array = []
		for hub in hubs:
			if hub == middle or (_has_route(hub, middle) and _has_route(middle, hub)):
				found.append(hub)
		_places = found if found.size() > _places.size() else _places


func _has_route(from: int, to: int) -> bool:
	return _roadmap._graph.get_id_path(from, to).size() > 0


# Each with an empty cache.
func _time_queries() -> Array:
	var times: Array = []
	while times.size() < QUERIES:
		var from: int = _places[_random.randi() % _places.size()]
		var to: int = _places[_random.randi() % _places.size()]
		if from != to:
			_roadmap._plans.clear()
			var began: int = _godot.microseconds()
			_roadmap.extend(_roadmap.plan_to(to), from)
			times.append((_godot.microseconds() - began) / 1000.0)
	return times


func _somewhere() -> Vector3:
	return _roadmap.points[_places[_random.randi() % _places.size()]]


func _count(what: String) -> int:
	_counts[what] = _counts.get(what, 0) + 1
	return _counts[what]
