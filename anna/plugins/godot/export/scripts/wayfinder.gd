# What every navigator has: its target, and the decisions on the way there. A script that extends this
# one makes `_pilot`, and moves it by `_controls` in `advance`.
extends "navigator_base.gd"

signal target_reached
signal gave_up
signal unreachable
signal fell
signal stuck

const Course = preload("course.gd")
const Godot = preload("godot.gd")
const NavigationTask = preload("navigation.gd")
const Policy = preload("policy.gd")
const Sight = preload("sight.gd")
const Space = preload("space.gd")
const Watchdog = preload("watchdog.gd")

const STANDING = [0.0, 0.0, 0.0, 0.0]
const LEEWAY = 1.5  # in arrival radii: how far a reached node may stray before it is followed again

var policy = Policy.new()
var velocity = Vector2() if Space.IS_2D else Vector3()  # in the last tick

var _godot = Godot.new()
var _space = _make_space()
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
var _course = Course.new()
var _watchdog: Watchdog = Watchdog.new()
var _is_cut_off: bool = false  # from the node that it follows
var _has_fallen: bool = false
var _is_pathless: bool = false  # it was given an empty path, and has yet to say so
var _slack: float = 0.25 * Model.SPRINT_SPEED + 1.0 + Model.BODY.height  # no stride passes a farther goal
var _turn: int = _next_turn()  # navigators take turns to decide, so that no frame has all the work; or -1


# Takes a point to go to, or a node to follow.
func set_target(target):
	if _space.is_point(target):
		target = _space.inward(target)
	elif not (target is Node and _godot.is_a(target, "Node3D")):
		_complain("set_target takes a Vector3 or a 3D node, not %s.", [target])
		return
	if target is Node and typeof(_target) == TYPE_OBJECT and _target == target:
		return
	if not is_navigating():  # a game may well call this on every frame, and that must not hurry decisions
		_start_afresh()
		if _turn >= 0:
			_ticks_left = posmod(_turn - Engine.get_physics_frames(), Model.ACTION_REPEAT)
	_waiting = false
	_is_cut_off = false
	_is_pathless = false
	_seconds = 0.0
	_has_passed = _has_passed and target is Vector3 and _target is Vector3 and target == _target
	_target = target
	_course.follow([])


# Takes an array of points to pass in turn, such as a path of the NavigationServer. The last is the target.
func follow_path(points) -> void:
	var path: Array = Array(points).duplicate() if typeof(points) >= TYPE_ARRAY else [null]
	for at in path.size():
		if not _space.is_point(path[at]):
			_complain("follow_path takes an array of Vector3, not %s.", [points])
			return
		path[at] = _space.inward(path[at])
	if path.size() == 0:  # which is how the NavigationServer says that there is no path
		stop()
		_is_pathless = true  # not signalled now, since a listener may ask again at once
		return
	if is_navigating() and _course.is_following(path):
		return
	set_target(_space.outward(path.back()))
	_course.follow(path)


func stop():
	_target = null
	_is_pathless = false
	_start_afresh()
	_let_go()


func is_navigating() -> bool:
	return typeof(_target) != TYPE_NIL and not (_waiting or _is_cut_off or _has_fallen)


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
	var last_goal = _goal
	var seconds: float = 0.0 if last == null else ticks / Model.TICK_RATE
	var has_passed: bool = _has_passed
	_start_afresh()
	if _is_pathless:
		_is_pathless = false
		return "unreachable"
	if _has_fallen:
		return ""
	if _watchdog.has_fallen(_pilot.feet.y, _pilot.grounded, _course.bottom, Model.BODY.height):
		_has_fallen = true
		return "fell"
	if typeof(_target) == TYPE_OBJECT and not (is_instance_valid(_target) and _target.is_inside_tree()):
		return _give_up(last_goal, last, seconds)
	if _target == null:
		return ""
	var followed = _target if _target is Node else null
	_sight.overlook(followed)
	var goal = _goal_of(followed)
	if goal == null:
		return _steer(last_goal, last, seconds) if last_goal != null and _is_leaping() else ""
	var radius: float = arrival_radius / _space.pixels
	var is_near: bool = _sight.reaches(_pilot.feet, goal, radius * (LEEWAY if _waiting else 1.0))
	if has_passed or (is_near and (_waiting or _course.counts_as_arrival(_pilot))):
		var event = "" if _waiting else "target_reached"
		_waiting = true
		_is_cut_off = false
		_seconds = 0.0
		_target = followed
		return event
	if give_up_after > 0.0 and _seconds >= give_up_after:
		return _give_up(last_goal, last, seconds)
	_waiting = false
	_seconds += float(Model.ACTION_REPEAT) / Model.TICK_RATE
	if is_near and _pilot.grounded and not _course.is_sure:
		return ""  # it waits where the target took off
	return _steer(goal, last, seconds)


# It lands first, since one that let go over a gap would drop into it.
func _give_up(goal, last, seconds: float) -> String:
	if goal != null and _is_leaping():
		return _steer(goal, last, seconds)
	_target = null
	return "gave_up"


func _is_leaping() -> bool:
	return not _pilot.grounded and _course.has_leap


# `last` is where the feet were `seconds` ago, or null if it has stood since.
func _steer(goal: Vector3, last, seconds: float) -> String:
	var made_good = Vector3() if last == null else (_pilot.feet - last) / (Model.SPRINT_SPEED * seconds)
	var senses = []
	_pilot.sense(senses)
	var observation: Array = _course.observe(senses, made_good, seconds)
	var was_cut_off: bool = _is_cut_off
	_is_cut_off = observation.size() == 0
	if _is_cut_off:
		_target = _target if typeof(_target) == TYPE_OBJECT else null
		return "" if was_cut_off else "unreachable"
	_controls = NavigationTask.controls(policy.act(observation))
	if Space.IS_2D:
		_controls = NavigationTask.for_2d_pilot(_controls, senses)
	_decided_at = _pilot.feet
	_goal = goal
	if last == null:
		_watchdog.forget_progress()
	var patience: float = stuck_after + _course.wait if stuck_after > 0.0 else INF
	return "stuck" if _watchdog.is_stuck(_pilot.feet, goal, _course.milestone, seconds, patience) else ""


# Call it when the game has put the navigator somewhere else.
func _recover() -> void:
	_has_fallen = false
	_watchdog.forget_fall()


func _make_space() -> Object:
	_godot.space = Space.new(_godot, Model.BODY.get("view", {}))
	return _godot.space


# The text is written for 3D.
func _complain(text: String, values: Array) -> void:
	push_error("anna: " + (text.replace("3", "2") if Space.IS_2D else text) % values)


func _next_turn() -> int:
	var shared = preload("model.gd") as Resource
	var count: int = shared.get_meta("navigators") if shared.has_meta("navigators") else 0
	shared.set_meta("navigators", count + 1)
	return count


func _start_afresh():
	policy.forget()
	_controls = STANDING
	_ticks_left = 0
	_decided_at = null
	_goal = null
	_has_passed = false


# Only a model that learned to jump for its goals does, and never for a body, which may just be jumping.
func _goal_of(followed: Node):
	var is_body: bool = followed != null and _godot.is_a(followed, "PhysicsBody3D")
	var depth: float = Model.BODY.height * (1.0 if Model.GOALS_ALOFT and not is_body else 2.0)
	return _course.goal_of(_space.origin_of(followed) if followed else _target, followed, depth)


# Call it after each tick. A fast pilot is through its goal before the next decision is due.
func _note_stride(from: Vector3) -> void:
	var radius: float = arrival_radius / _space.pixels
	if _goal == null or from.distance_to(_goal) > radius + _slack:
		return
	var is_walked: bool = from.distance_to(_pilot.feet) < 0.25 * Model.SPRINT_SPEED + 1.0
	if is_walked and _sight.passes(from, _pilot.feet, _goal, radius) and _course.counts_as_arrival(_pilot):
		_has_passed = true
		_ticks_left = 0


# For a pilot that holds something down.
func _let_go():
	pass


# Rays pass over the bodies at and below `carrier`. Returns the pilot's measures.
func _build_senses(carrier):
	var body = Model.BODY.duplicate()
	body.collision_mask = collision_mask
	if not uses_map and _course.drop_map():
		body.erase("actors")
		body.is_carried = true
	var stage = Node.new()  # it has no position, so that the rig stands in the world's own coordinates
	add_child(stage)
	_rig = Space.Rig.new(_godot, stage, body)
	_sight = Sight.new(_godot, stage, body, carrier)
	_course.attach(_sight, _find_level())
	return body


# Returns how far the game has moved the level.
func _find_level() -> Vector3:
	if not level_path:
		return Vector3()
	var level = get_node_or_null(level_path)
	if level == null or not _godot.is_a(level, "Node3D"):
		_complain("level_path must lead to a 3D node, and %s does not.", [level_path])
		return Vector3()
	if not _space.pose_of(level).basis.is_equal_approx(Basis()):
		push_error("anna: the level %s is turned or scaled, so its map does not fit it." % [level_path])
	_rig.actors.move_to(level)
	return _space.origin_of(level)
