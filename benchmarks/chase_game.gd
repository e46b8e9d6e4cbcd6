# An exported enemy chases a 2D game's real player. navigators.py adds `extends`, `listen` and `json`.
# In each leg the player is put somewhere else, runs and jumps at random, and then waits to be caught.

const Godot = preload("res://bench_ai/godot.gd")

const LEGS: int = 40
const RUN_SECONDS: float = 3.0
const LEG_SECONDS: float = 45.0

var _random: RandomNumberGenerator = RandomNumberGenerator.new()
var _enemy: Node2D = Node2D.new()
var _player: Node2D
var _roadmap: Object
var _places: Array = []
var _counts: Dictionary = {}
var _seen: Dictionary = {}  # in this leg
var _seconds: float = -0.5


func _ready() -> void:
	_random.seed = 1
	_player = call("find_child" if has_method("find_child") else "find_node", "Player", true, false)
	_roadmap = load("res://bench_ai/roadmap.gd").new(Godot.new(), load("res://bench_ai/map.gd"))
	_enemy.set_script(load("res://bench_ai/navigator.gd"))
	_enemy.policy.set_seed(1)
	_enemy.position = _player.global_position
	add_child(_enemy)
	for event in ["unreachable", "fell", "stuck"]:
		listen(_enemy, event, [event])
	var home: int = _roadmap.point_near(_enemy._space.origin_of(_player))
	for hub in _roadmap.places:
		if _roadmap.rooms[hub] > 0.0 and not hub in _places and _is_joined(hub, home):
			_places.append(hub)


func _physics_process(delta: float) -> void:
	_seconds += delta
	if _seconds < 0.0:
		return
	if _seconds < RUN_SECONDS and _random.randf() < 3.0 * delta:
		_hold([["move_left", "move_right"][_random.randi() % 2], "jump" if _random.randf() < 0.5 else ""])
	elif _seconds >= RUN_SECONDS:
		_hold([])
	_enemy.set_target(_player)
	var guide: Object = _enemy._course._guide
	if guide.is_aboard:
		_seen["with a ride"] = true
	if not _enemy.is_on_floor() and guide.has_leap:
		_seen["with a leap"] = true
	var gap: float = _enemy.global_position.distance_to(_player.global_position)
	var is_caught: bool = _seconds > RUN_SECONDS and gap < 2.0 * _enemy.arrival_radius
	if is_caught and not _enemy.is_navigating():
		_end_leg(["legs", "caught"])
	elif _seconds > LEG_SECONDS or _seen.has("fell"):
		_enemy.teleport(_somewhere())
		_end_leg(["legs"])


func _end_leg(outcomes: Array) -> void:
	for what in outcomes + _seen.keys():
		_counts[what] = _counts.get(what, 0) + 1
	_seen = {}
	_seconds = 0.0
	_player.global_position = _somewhere() + Vector2.UP * _enemy.arrival_radius / 2.0
	if _counts.legs == LEGS:
		print("REPORT ", json({"counts": _counts}))
		set_physics_process(false)
		get_tree().quit()


func _hold(actions: Array) -> void:
	for action in ["move_left", "move_right", "jump"]:
		if (action in actions) != Input.is_action_pressed(action):
			Input.call("action_press" if action in actions else "action_release", action)


func _on_event(event: String) -> void:
	_seen[event] = true


func _is_joined(one: int, other: int) -> bool:
	var graph: Object = _roadmap._graph
	return graph.get_id_path(one, other).size() > 0 and graph.get_id_path(other, one).size() > 0


func _somewhere() -> Vector2:
	return _enemy._space.outward(_roadmap.points[_places[_random.randi() % _places.size()]])
