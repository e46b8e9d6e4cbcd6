# Drives a copy of a character through its adapter, where player_inputs.gd would press inputs.

const Controls = preload("../bodies/character_controls.gd")
const Spawner = preload("../training/character_spawner.gd")

const ASKEW: float = 1.0  # a yaw along no axis, so that movement in the wrong frame shows

var _space: Object
var _script: Script
var _adapter: Object
var _controls: Object = Controls.new()
var _has_body: bool
var _body = null
var _wishes: Dictionary = {}


func _init(godot: Object, level: Object, setup: Dictionary) -> void:
	_space = godot.space
	_script = load(setup.adapter)
	var spawner: Object = Spawner.new(godot, level, setup)
	_adapter = _script.new()
	_has_body = spawner.has_body()
	if _has_body:
		var facing: float = ASKEW if _adapter.has_method("heading") else 0.0
		_body = spawner.spawn(0, Vector3.UP * setup.height, facing)
		_controls.attach(_body)


func body():
	return _body


func yaw() -> float:
	if _space.IS_2D:
		return _space.yaw_of(_body)
	if _adapter.has_method("heading"):
		return _adapter.heading(_body)
	return ASKEW if "askew" in _wishes else 0.0


# The strengths of "forward", "left", "jump" and "sprint". With "askew", the agent faces aside.
func hold(wishes: Dictionary) -> void:
	_wishes = wishes


func tick() -> void:
	_controls.yaw = yaw()
	_controls.direction = Vector3.FORWARD.rotated(Vector3.UP, yaw()) * _wishes.get("forward", 0.0)
	_controls.turn = _wishes.get("left", 0.0)
	_controls.jump = "jump" in _wishes
	_controls.sprint = "sprint" in _wishes
	_adapter.drive(_body, _controls)


func describe() -> Dictionary:
	var facts: Dictionary = {
		"constants": {},
		"methods": {},
		"has_body": _has_body,
		"actions": _controls.strengths.keys(),
		"unknown_actions": _controls.unknown_actions,
	}
	for constant in ["ADAPTER_VERSION", "MANY_BODIES"]:
		facts.constants[constant] = _script.get_script_constant_map().get(constant)
	for method in _script.get_script_method_list():
		facts.methods[method.name] = true
	return facts
