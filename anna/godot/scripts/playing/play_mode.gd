# Serves anna/godot/tapes/session.py: plays steps of input with the level's own player, and never moves it.
# A step is its ticks, the stick's x and z in hundredths, its buttons, and where it should begin or null.

const Wire = preload("../wire.gd")
const Areas = preload("../player/player_areas.gd")
const Feet = preload("feet.gd")
const Gamepad = preload("gamepad.gd")
const Inputs = preload("../player/player_inputs.gd")
const Looks = preload("looks.gd")
const Screen = preload("screen.gd")
const Things = preload("things.gd")
const Variables = preload("../player/player_variables.gd")

const ON_COURSE: float = 0.05  # metres
const STEERING: float = 150.0  # hundredths of the stick's tilt, for a metre off course
const WELCOME: float = 0.1  # seconds within which a pause is a welcome screen, and is lifted
const PATIENCE: float = 6.0  # seconds with no player, with no scene, or paused

var _godot: Object
var _wire: Object
var _level: Object
var _setup: Dictionary
var _inputs: Object
var _gamepad: Object
var _feet: Object
var _things: Object
var _screen: Object
var _colliders: Object
var _escort = null
var _autoloads: Dictionary = {}  # the values that each began with

var _request = null  # of the leg in play
var _step = null
var _ticks_left: int = 0  # of that step
var _rows: Array = []
var _events: Array = []
var _verdict: String = ""  # why the escort stopped
var _ticks: int = 0  # since the level loaded
var _stalled: float = 0.0  # seconds
var _is_begun: bool = false  # the level has had its player
var _is_reloading: bool = false


func _init(godot: Object, wire: Object, level: Object, setup: Dictionary) -> void:
	_godot = godot
	_wire = wire
	_level = level
	_setup = setup
	_inputs = Inputs.new(godot, level)
	_gamepad = Gamepad.new(godot, level, _inputs)
	_feet = Feet.new(godot, level)
	_things = Things.new(godot, level, setup)
	_screen = Screen.new(godot, level)
	_colliders = Areas.new(godot, level)
	for node in level.tree.root.get_children():
		if node != level.root:
			_autoloads[node] = Variables.new().contents(node)
	godot.listen(level.stage, "tree_exiting", self, "_on_quit")


func tick() -> void:
	if _is_reloading:  # a fresh game spends this tick on making the mode
		_is_reloading = false
		return
	_ticks += 1
	if _ticks < WELCOME * _setup.tick_rate:
		_level.tree.paused = false
	_screen.tick(_ticks)
	_feel()
	if _request != null:
		_ticks_left -= 1
		var end: String = _ending()
		if _ticks_left == 0 or end != "":
			_close_step()
			if end != "" or not _open_step():
				_answer(end)
	while _request == null and not _is_reloading and _wire.receive() == Wire.MESSAGE:
		var request: Dictionary = _wire.message()
		call("_on_" + request.ask, request)
	if _request != null:
		_gamepad.hold(Vector3(_step[1], 0, _step[2]) / 100.0, _step[3])


func _feel() -> void:
	var before: Vector3 = _feet.at
	if _feet.feel(1.0 / _setup.tick_rate):
		_events.append([_rows.size(), "moved", [before.x, before.y, before.z]])
	if _feet.is_present and not _is_begun:
		_is_begun = true
		_things.watch()
		_colliders.forget()
		_colliders.note_colliders()
	for name in _things.take_touches(_feet):
		_events.append([_rows.size(), "touched", name])


func _ending() -> String:
	var successor = _level.successor()
	if successor != null and successor != "":
		return "reloaded" if successor == _setup.scene else "left"
	var is_stalled: bool = _level.tree.paused or not _feet.is_present
	_stalled = _stalled + 1.0 / _setup.tick_rate if is_stalled else 0.0
	if _stalled < PATIENCE:
		return ""
	return "paused" if _level.tree.paused else "gone"


func _open_step() -> bool:
	if _request.ask == "go":
		_verdict = _escort.verdict(_feet) if _rows.size() > 0 else ""
		var is_over: bool = _rows.size() >= _request.beats or _events.size() > 0
		if is_over or _verdict != "":
			return false
		_step = _escort.decide(_feet)
	elif _rows.size() < _request.steps.size():
		_step = _steered(_request.steps[_rows.size()])
	else:
		return false
	_ticks_left = int(_step[0])
	return true


# A step with no stick heads for its place. Any other is bent towards the place where it should begin.
func _steered(step: Array) -> Array:
	var stick: Vector3 = Vector3() if step[1] == null else Vector3(step[1], 0, step[2])
	if step[4] != null and _feet.is_present:
		var way: Vector3 = Vector3(step[4][0] - _feet.at.x, 0, step[4][2] - _feet.at.z)
		if way.length() > ON_COURSE:
			stick += way * STEERING
			stick *= min(1.0, 100.0 / max(stick.length(), 1.0))
	return [step[0], round(stick.x), round(stick.z), step[3]]


func _close_step() -> void:
	var at: Vector3 = _feet.at
	_rows.append([_step[0] - _ticks_left, _step[1], _step[2], _step[3], at.x, at.y, at.z, _feet.grounded])


func _answer(end: String) -> void:
	printerr("[anna] mark")
	var successor = _level.successor() if end == "left" else null
	_wire.send_message(
		{"rows": _rows, "events": _events, "end": end, "successor": successor, "verdict": _verdict}
	)
	_request = null
	_events = []


func _on_quit() -> void:
	if _request != null:
		_ticks_left -= 1
		_close_step()
		for name in _things.take_touches(null):
			_events.append([_rows.size() - 1, "touched", name])
		_answer("quit")


func _on_play(request: Dictionary) -> void:
	_request = request
	_rows = []
	_verdict = ""
	if request.ask == "play" and _escort != null:
		_escort.rest()
	var early: Array = _events
	_events = []
	_open_step()
	for event in early:
		_events.append([0, event[1], event[2]])


func _on_go(request: Dictionary) -> void:
	if _escort == null:
		_escort = load(request.escort).new(_level.stage, request.buttons)
	_escort.aim(_level, _feet, Vector3(request.goal[0], request.goal[1], request.goal[2]), request["seed"])
	_on_play(request)


func _on_stick(request: Dictionary) -> void:
	_gamepad.stick = request.stick


func _on_describe(_asked: Dictionary) -> void:
	var facts: Dictionary = _inputs.describe()
	facts["is_paused"] = _level.tree.paused
	if _feet.is_present:
		facts["player"] = _level.path_of(_level.body)
		facts["feet"] = [_feet.at.x, _feet.at.y, _feet.at.z]
		facts["height"] = _feet.height
		facts["things"] = _things.describe(_feet)
		facts["hollow"] = Looks.new(_godot, _level).hollow_bodies()
		facts["other_code"] = _things.all_code()
	_wire.send_message(facts)


func _on_changes(_asked: Dictionary) -> void:
	_wire.send_message({"changed": _colliders.changed_colliders()})


func _on_look(request: Dictionary) -> void:
	var at: Vector3 = Vector3(request.at[0], request.at[1], request.at[2])
	_wire.send_message({"drawn": Looks.new(_godot, _level).false_floor_at(at, _feet)})


func _on_reload(_asked: Dictionary) -> void:
	_gamepad.let_go()
	for node in _autoloads:
		if is_instance_valid(node):  # it may keep a checkpoint, or count lives
			Variables.new().assign(node, _autoloads[node].duplicate(true))
	_level.tree.paused = false
	Engine.time_scale = 1.0
	_feet.forget()
	_ticks = 0
	_events = []
	_stalled = 0.0
	_is_begun = false
	_is_reloading = true
	_level.reload()
