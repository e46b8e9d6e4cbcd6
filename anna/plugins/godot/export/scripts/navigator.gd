# A character that finds its own way. Attach this to a node that stands on the floor, give the node a mesh
# or a sprite as a child, and call `set_target`. Its origin is its feet. In 3D it faces -Z.
extends "wayfinder.gd"

const Pilot = preload("pilot.gd")

var _ticks_owed = 0.0
var _shown = null  # its transform as it last set it


# Stands it at rest, facing `yaw` radians to the left of -Z.
func teleport(feet, yaw: float = 0.0):
	_build()
	_pilot.place(_space.inward(feet), yaw)
	velocity *= 0.0
	_recover()
	_start_afresh()
	_show()


# Runs by itself in every physics tick, unless `set_physics_process(false)` leaves that to the game.
# The pilot keeps the tick rate that it trained at, whatever the game's.
func advance(delta: float):
	_build()
	_take_pose()
	_ticks_owed += delta * Model.TICK_RATE
	while _ticks_owed > 0.5 and is_inside_tree():
		_ticks_owed -= 1.0
		_tick()
	_rig.park()


func _tick():
	if _ticks_left == 0:
		var event = _decide(Model.ACTION_REPEAT)
		_ticks_left = Model.ACTION_REPEAT
		if event:
			emit_signal(event)
			if not is_inside_tree():
				return
			_take_pose()  # a listener may have moved it, or set the next target
			if _decided_at == null:
				_ticks_left = 1
	_ticks_left -= 1
	if _has_fallen:
		velocity *= 0.0
		return
	var before = _pilot.feet
	_pilot.tick(_controls[0], _controls[1], _controls[2], _controls[3] > 0.5)
	velocity = _space.outward(_pilot.feet - before) * Model.TICK_RATE
	_note_stride(before)
	_show()


func _build():
	if _pilot == null:
		var body = _build_senses(self)
		_pilot = Pilot.new(_godot, _rig, body, 1.0 / Model.TICK_RATE)


# Goes on from wherever the game has put the node.
func _take_pose():
	var pose = global_transform
	if _shown != null and pose == _shown:
		return
	var at: Vector3 = _space.origin_of(self)
	if _decided_at != null:
		_decided_at += at - _pilot.feet
	if not at.is_equal_approx(_pilot.feet):
		if _has_fallen:
			_pilot.place(at, _pilot.yaw)
		_pilot.shift(at)
		_recover()
	_pilot.yaw = _space.yaw_of(self)
	_shown = pose


func _show():
	_space.show(self, _pilot.feet, _pilot.yaw)
	_shown = global_transform
