# What every navigator has: its target, and the decisions on the way there. A script that extends this
# one makes `_pilot`, and moves it by `_controls` in `advance`.
extends "navigator_base.gd"

signal target_reached
signal gave_up

const Godot = preload("godot.gd")
const NavigationTask = preload("navigation.gd")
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
var _seconds = 0.0  # on the way to this target
var _decided_at = null  # where its feet were, unless it has stood since
var _goal = null  # of the last decision, unless it has stood since
var _has_passed: bool = false  # through that goal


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
		_has_passed = _has_passed and target is Vector3 and _target is Vector3 and target == _target
	_target = target


func stop():
	_target = null
	_start_afresh()
	_let_go()


func is_navigating() -> bool:
	return typeof(_target) != TYPE_NIL and not _waiting


func is_on_floor() -> bool:
	return _pilot == null or _pilot.grounded


# Unlike `_ready` and `_physics_process`, this is not hidden by a script that extends this one.
func _notification(what):
	if what == NOTIFICATION_READY:
		set_physics_process(true)
		if target_path:
			set_target(get_node(target_path))
	elif what == NOTIFICATION_PHYSICS_PROCESS:
		call("advance", get_physics_process_delta_time())


# Sets the controls, and returns the signal that is due, if any. `ticks` have passed since the last time.
func _decide(ticks: float) -> String:
	var last = _decided_at
	var has_passed: bool = _has_passed
	_start_afresh()
	if typeof(_target) == TYPE_OBJECT and not (is_instance_valid(_target) and _target.is_inside_tree()):
		_target = null
		return "gave_up"
	if _target == null:
		return ""
	var followed = _target if _target is Node else null
	_sight.overlook(followed)
	var goal = _goal_of(followed)
	if has_passed or _sight.reaches(_pilot.feet, goal, arrival_radius * (LEEWAY if _waiting else 1.0)):
		var event = "" if _waiting else "target_reached"
		_waiting = true
		_seconds = 0.0
		_target = followed
		return event
	if give_up_after > 0.0 and _seconds >= give_up_after:
		_target = null
		return "gave_up"
	_waiting = false

	var sprint = Model.SPRINT_SPEED * ticks / Model.TICK_RATE
	var made_good = Vector3() if last == null else (_pilot.feet - last) / sprint
	var senses = []
	_pilot.sense(senses)
	_controls = NavigationTask.controls(policy.act(NavigationTask.observe(senses, goal, made_good)))
	_decided_at = _pilot.feet
	_goal = goal
	_seconds += float(Model.ACTION_REPEAT) / Model.TICK_RATE
	return ""


func _start_afresh():
	_controls = STANDING
	_ticks_left = 0
	_decided_at = null
	_goal = null
	_has_passed = false


# Only a model that learned to jump for its goals does, and never for a body, which may just be jumping.
func _goal_of(followed: Node) -> Vector3:
	var is_body: bool = followed != null and _godot.is_a(followed, "PhysicsBody3D")
	var depth: float = Model.BODY.height * (1.0 if Model.GOALS_ALOFT and not is_body else 2.0)
	return _sight.floor_below(followed.global_transform.origin if followed else _target, depth)


# Call it after each tick. A fast pilot is through its goal before the next decision is due.
func _note_stride(from: Vector3) -> void:
	var is_walked: bool = from.distance_to(_pilot.feet) < 0.25 * Model.SPRINT_SPEED + 1.0
	if _goal != null and is_walked and _sight.passes(from, _pilot.feet, _goal, arrival_radius):
		_has_passed = true
		_ticks_left = 0


# For a pilot that holds something down.
func _let_go():
	pass


# Rays pass over the bodies at and below `carrier`. Returns the pilot's measures.
func _build_senses(carrier):
	var body = Model.BODY.duplicate()
	body.collision_mask = collision_mask
	var stage = Node.new()  # not a 3D node, so that the rig stands in the world's own coordinates
	add_child(stage)
	_rig = Rig.new(_godot, stage, body)
	_sight = Sight.new(_godot, stage, body, carrier)
	return body
