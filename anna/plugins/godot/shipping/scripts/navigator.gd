# A character that finds its own way. Attach this to a 3D node that stands on the floor, give the node
# a mesh as a child, and call `set_target`. Its origin is its feet, and it faces -Z.
extends "navigator_base.gd"

signal target_reached
signal gave_up

const Godot = preload("godot.gd")
const NavigationTask = preload("navigation.gd")
const Pilot = preload("pilot.gd")
const Policy = preload("policy.gd")
const Rig = preload("rig.gd")
const Sight = preload("sight.gd")

const STANDING = [0.0, 0.0, 0.0, 0.0]
const LEEWAY = 1.5  # in arrival radii: how far a reached node may stray before it is followed again

var policy = Policy.new()
var velocity = Vector3()  # metres a second, in the last tick

var _godot = Godot.new()
var _rig
var _pilot
var _sight
var _target = null
var _waiting = false  # beside a node that it has reached
var _controls = STANDING
var _ticks_left = 0  # of this decision
var _ticks_owed = 0.0
var _seconds = 0.0  # on the way to this target
var _decided_at = null  # where its feet were, unless it has stood since
var _shown = null  # its transform as it last set it


# Takes a point to go to, or a 3D node to follow.
func set_target(target):
	if not (target is Vector3 or (target is Node and _godot.is_a(target, "Node3D"))):
		push_error("anna: set_target takes a Vector3 or a 3D node, not %s." % [target])
		return
	if not is_navigating():  # a game may well call this on every frame, and that must not hurry decisions
		_start_afresh()
	if not (target is Node and typeof(_target) == TYPE_OBJECT and _target == target):
		_waiting = false
		_seconds = 0.0
	_target = target


func stop():
	_target = null
	_start_afresh()


func is_navigating() -> bool:
	return typeof(_target) != TYPE_NIL and not _waiting


func is_on_floor() -> bool:
	return _pilot == null or _pilot.grounded


# Stands it at rest, facing `yaw` radians to the left of -Z.
func teleport(feet: Vector3, yaw: float = 0.0):
	_build()
	_pilot.place(feet, yaw)
	velocity = Vector3()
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


# Unlike `_ready` and `_physics_process`, this is not hidden by a script that extends this one.
func _notification(what):
	if what == NOTIFICATION_READY:
		set_physics_process(true)
		if target_path:
			set_target(get_node(target_path))
	elif what == NOTIFICATION_PHYSICS_PROCESS:
		advance(get_physics_process_delta_time())


func _tick():
	if _ticks_left == 0:
		var event = _decide()
		_ticks_left = Model.ACTION_REPEAT
		if event:
			emit_signal(event)
			if not is_inside_tree():
				return
			_take_pose()  # a listener may have moved it, or set the next target
			_ticks_left = 1
	_ticks_left -= 1
	var before = _pilot.feet
	_pilot.tick(_controls[0], _controls[1], _controls[2], _controls[3] > 0.5)
	velocity = (_pilot.feet - before) * Model.TICK_RATE
	_show()


# Sets the controls, and returns the signal that is due, if any.
func _decide() -> String:
	var last = _decided_at
	_start_afresh()
	if typeof(_target) == TYPE_OBJECT and not (is_instance_valid(_target) and _target.is_inside_tree()):
		_target = null
		return "gave_up"
	if _target == null:
		return ""
	var followed = _target if _target is Node else null
	_sight.overlook(followed)
	var goal = _sight.floor_below(followed.global_transform.origin if followed else _target)
	if _sight.reaches(_pilot.feet, goal, arrival_radius * (LEEWAY if _waiting else 1.0)):
		var event = "" if _waiting else "target_reached"
		_waiting = true
		_seconds = 0.0
		_target = followed
		return event
	if give_up_after > 0.0 and _seconds >= give_up_after:
		_target = null
		return "gave_up"
	_waiting = false

	var seconds = float(Model.ACTION_REPEAT) / Model.TICK_RATE
	var made_good = Vector3() if last == null else (_pilot.feet - last) / (seconds * Model.SPRINT_SPEED)
	var senses = []
	_pilot.sense(senses)
	_controls = NavigationTask.controls(policy.act(NavigationTask.observe(senses, goal, made_good)))
	_decided_at = _pilot.feet
	_seconds += seconds
	return ""


func _start_afresh():
	_controls = STANDING
	_ticks_left = 0
	_decided_at = null


func _build():
	if _pilot != null:
		return
	var body = Model.BODY.duplicate()
	body.collision_mask = collision_mask
	var stage = Node.new()  # not a 3D node, so that the rig stands in the world's own coordinates
	add_child(stage)
	_rig = Rig.new(_godot, stage, body)
	_pilot = Pilot.new(_godot, _rig, body, 1.0 / Model.TICK_RATE)
	_sight = Sight.new(_godot, stage, body)


# Goes on from wherever the game has put the node.
func _take_pose():
	var pose = global_transform
	if _shown != null and pose == _shown:
		return
	if _decided_at != null:
		_decided_at += pose.origin - _pilot.feet
	_pilot.feet = pose.origin
	_pilot.yaw = atan2(pose.basis.z.x, pose.basis.z.z)
	_shown = pose


func _show():
	var own_scale = scale
	global_transform = _godot.pose(Basis(Vector3.UP, _pilot.yaw), _pilot.feet)
	scale = own_scale
	_shown = global_transform
