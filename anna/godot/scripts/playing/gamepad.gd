# Turns a direction in the world into the inputs that send the player that way.

var stick: Dictionary = {}  # the fields of Stick in tape.py

var _space: Object
var _level: Object
var _inputs: Object
var _owed: Vector3 = Vector3()  # tilt that whole presses have not yet given


func _init(godot: Object, level: Object, inputs: Object) -> void:
	_space = godot.space
	_level = level
	_inputs = inputs


func let_go() -> void:
	_owed = Vector3()
	_inputs.hold({})


func hold(direction: Vector3, buttons: Array) -> void:
	var held: Dictionary = {}
	if direction == Vector3():
		_owed = Vector3()
	else:
		var tilt: Vector3 = _tilt_for(direction)
		if not stick.analog:
			_owed += tilt
			tilt = Vector3(clamp(round(_owed.x), -1.0, 1.0), 0, clamp(round(_owed.z), -1.0, 1.0))
			_owed -= tilt
		_push(held, stick.right if tilt.x > 0.0 else stick.left, abs(tilt.x))
		_push(held, stick.back if tilt.z > 0.0 else stick.forward, abs(tilt.z))
	for button in buttons:
		held[button] = 1.0
	_inputs.hold(held)


func _push(held: Dictionary, input: String, strength: float) -> void:
	if input != "" and strength > 0.01:
		held[input] = min(strength, 1.0)


# A player whose left and right turn it is steered well by the frame of its body.
func _tilt_for(direction: Vector3) -> Vector3:
	var tilt: Vector3 = direction.rotated(Vector3.UP, -_yaw())
	if not stick.analog:  # two keys give no more than one does
		tilt *= tilt.length() / max(abs(tilt.x), abs(tilt.z))
	return tilt


func _yaw() -> float:
	var body = _level.body
	var turn: float = PI if stick.frame.ends_with("reversed") else 0.0
	var is_present: bool = is_instance_valid(body) and body.is_inside_tree()
	if _space.IS_2D or stick.frame.begins_with("world") or not is_present:
		return turn
	if stick.frame != "camera":
		return _space.yaw_of(body) + turn
	var viewport: Viewport = body.get_viewport()
	var camera = viewport.call("get_camera_3d" if viewport.has_method("get_camera_3d") else "get_camera")
	return 0.0 if camera == null else _space.yaw_of(camera)
