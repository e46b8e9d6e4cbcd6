# Finds the way for the game's own character. Attach this to a node that is a child of its body, and
# call `set_target`. It steers through the adapter, as training did, and only while it has a way to go.
extends "wayfinder.gd"

const Character = preload("character.gd")

const FIRST = -(1 << 30)

var adapter_path: String = Model.ADAPTER  # read in the first tick

var _body = null
var _is_steering = false
var _body_yaw = 0.0  # when it last let go
var _ticks_since = 0.0  # of training's length, since the last decision
var _stands_back = OS.get_environment("ANNA_BRIDGE_PORT") != ""  # a trainer has the controls


# Stands the body elsewhere, with the agent facing `yaw` radians to the left of -Z.
func teleport(feet, yaw: float = 0.0):
	if not _build():
		return
	_let_go()
	_recover()
	_start_afresh()
	_space.turn(_body, yaw - _pilot.yaw if _pilot.turns_itself else 0.0)
	_space.put(_body, _space.inward(feet) + _space.up * Model.GAIT.lift)
	velocity *= 0.0
	for property in ["velocity", "linear_velocity"]:
		if _space.is_point(_body.get(property)):
			_body.set(property, velocity)
	_pilot.take(_body, yaw)
	_body_yaw = _space.yaw_of(_body)


# Runs by itself at the start of every physics tick, before the body's own script.
func advance(delta: float):
	if delta <= 0.0 or not _build():
		return
	var before = _pilot.feet
	_pilot.dt = delta
	_pilot.feel()
	velocity = _space.outward(_pilot.feet - before) / delta
	_note_stride(before)
	if _has_fallen and _pilot.grounded:  # the game has put the body back
		_recover()
	if not _is_steering:
		_follow_turns()
	var step = delta * Model.TICK_RATE
	if _ticks_left < step / 2:
		var event = _decide(_ticks_since)
		_ticks_left = Model.ACTION_REPEAT
		_ticks_since = 0.0
		if event == "stuck":  # it keeps trying
			emit_signal(event)
		elif event:
			_let_go()
			emit_signal(event)
			_ticks_left = 0  # a listener may have set the next target
			return
	_ticks_left -= step
	_ticks_since += step
	if is_navigating():
		_is_steering = true
		_pilot.tick(_controls[0], _controls[1], _controls[2], _controls[3] > 0.5)


func _notification(what):
	if what == NOTIFICATION_ENTER_TREE:
		process_priority = FIRST  # which orders the ticks too, up to Godot 4.0
		set("process_physics_priority", FIRST)
	elif what == NOTIFICATION_PAUSED or (what == NOTIFICATION_EXIT_TREE and is_queued_for_deletion()):
		_let_go()
	elif what == NOTIFICATION_EXIT_TREE and _pilot != null:
		_pilot.let_go()  # without the adapter, since the nodes that it reads may have left already


# The adapter hears of it too, for it may have set fields of the body.
func _let_go():
	if not _is_steering:
		return
	_is_steering = false
	_pilot.let_go()
	_pilot.tick(0.0, 0.0, 0.0, false)
	_pilot.let_go()
	if _pilot.is_present():
		_body_yaw = _space.yaw_of(_body)


# Whoever turns the body in the meantime turns the agent.
func _follow_turns():
	var now = _space.yaw_of(_body)
	if not _pilot.turns_itself:
		_pilot.yaw += now - _body_yaw
	_body_yaw = now


# False if it has nothing to steer.
func _build() -> bool:
	if _pilot != null:
		return _pilot.is_present()
	if _stands_back:
		return false
	_body = get_parent()
	while _body != null and not (_godot.is_a(_body, "CharacterBody3D") or _godot.is_a(_body, "RigidBody3D")):
		_body = _body.get_parent()
	if _body == null:
		return _refuse("has no character body or rigid body above it: make it a child of one")
	if adapter_path == Model.ADAPTER and not ResourceLoader.exists(adapter_path):
		adapter_path = _guessed_adapter()
	if not ResourceLoader.exists(adapter_path):
		return _refuse("cannot find its adapter, %s: put that back, or set adapter_path" % adapter_path)
	_build_senses(_body)
	_pilot = Character.new(_rig, load(adapter_path).new(), Model.GAIT, 1.0 / Model.TICK_RATE)
	_pilot.air_jumps = int(Model.BODY.get("air_jumps", 0))
	_pilot.take(_body, 0.0)
	return true


# A character that was trained with no adapter file has its adapter in the export.
func _guessed_adapter() -> String:
	var sibling: Script = Character
	var path: String = sibling.resource_path.get_base_dir() + "/adapter.gd"
	return path if ResourceLoader.exists(path) else Model.ADAPTER


func _refuse(complaint) -> bool:
	push_error("anna: %s %s." % [get_path(), complaint])
	_stands_back = true
	return false
