# Lets the pretrained pilot choose the real player's input, one step at a time. It is loaded from a folder
# that holds a navigator's scripts, and casts only rays, so the game goes as it would without it.

const Course = preload("course.gd")
const Godot = preload("godot.gd")
const Model = preload("model.gd")
const NavigationTask = preload("navigation.gd")
const Policy = preload("policy.gd")
const Sight = preload("sight.gd")
const Space = preload("space.gd")
const Watchdog = preload("watchdog.gd")

const SECONDS: float = float(Model.ACTION_REPEAT) / Model.TICK_RATE
const PATIENCE: float = 4.0  # seconds with no progress
const NEAR: float = 0.6  # metres
const GRAIN: float = 5.0  # hundredths of the stick's tilt

var _godot: Object = Godot.new()
var _policy: Object = Policy.new()
var _stage: Node = Node.new()
var _buttons: Dictionary
var _rig: Object
var _sight = null
var _body_id: int = 0
var _course: Object
var _watchdog: Object
var _point = null  # that it was sent to
var _last = null  # where the feet were at the last step
var _yaw: float = 0.0
var _air_jumps: int = 0
var _is_jumping: bool = false
var _verdict: String = ""


# `buttons` has the inputs for "jump" and "sprint", or "".
func _init(parent: Node, buttons: Dictionary) -> void:
	_godot.space = Space.new(_godot, Model.BODY.get("view", {}))
	_buttons = buttons
	_policy.sample = true
	parent.add_child(_stage)
	_rig = Space.Rig.new(_godot, _stage, Model.BODY)
	_rig.mover.free()


func rest() -> void:
	_point = null


func aim(level: Object, feet: Object, point: Vector3, random_seed: int) -> void:
	if is_instance_valid(level.body) and level.body.get_instance_id() != _body_id:
		_body_id = level.body.get_instance_id()
		if _sight != null:
			_sight._ray.free()
		_sight = Sight.new(_godot, _stage, Model.BODY, level.body)
		_point = null
	if _point != null and point == _point and _verdict == "":
		return
	_policy.set_seed(random_seed)
	if _point == null:
		_last = null
		_is_jumping = false
		_yaw = atan2(feet.at.x - point.x, feet.at.z - point.z)
		_yaw = _godot.space.facing(_yaw) if Space.IS_2D else _yaw
	_point = point
	_verdict = ""
	_watchdog = Watchdog.new()
	_course = Course.new()
	_course.attach(_sight, Vector3())


# Why it should stop: "arrived", "stuck" or "unreachable". Else "".
func verdict(feet: Object) -> String:
	var way: Vector3 = _point - feet.at
	var is_near: bool = Vector2(way.x, way.z).length() < NEAR and way.y > -NEAR and way.y < feet.height
	if _verdict == "" and is_near and feet.grounded:
		_verdict = "arrived"
	return _verdict if feet.grounded or _verdict == "stuck" else ""


# The next step, as play_mode.gd takes it.
func decide(feet: Object) -> Array:
	var goal = null
	for _look in 8:  # a point in the air counts only once it has stayed there
		goal = _course.goal_of(_point, null, Model.BODY.height) if goal == null else goal
	if feet.grounded:
		_air_jumps = int(Model.AIR_JUMPS)
	var at: Vector3 = feet.at
	var fall_speed: float = 0.0 if feet.grounded else feet.fall_speed
	var senses: Array = [at.x, at.y, at.z, _yaw, fall_speed, 1.0 if feet.grounded else -float(_air_jumps), 0.0]
	_rig.look(at, _yaw, senses)
	var is_fresh: bool = _last == null or _last.distance_to(at) > 10.0 * Model.SPRINT_SPEED * SECONDS
	var made_good: Vector3 = Vector3() if is_fresh else (at - _last) / (Model.SPRINT_SPEED * SECONDS)
	var observation: Array = _course.observe(senses, made_good, 0.0 if is_fresh else SECONDS)
	_last = at
	if observation.size() == 0:
		_verdict = "unreachable"
		return [Model.ACTION_REPEAT, 0, 0, []]
	if _watchdog.is_stuck(at, goal, _course.milestone, SECONDS, PATIENCE + _course.wait):
		_verdict = "stuck"
	return _step_for(NavigationTask.controls(_policy.act(observation)), senses, feet)


func _step_for(controls: Array, senses: Array, feet: Object) -> Array:
	var heading: float = _yaw + controls[2] * SECONDS / 2.0
	_yaw += controls[2] * SECONDS
	if Space.IS_2D:
		_yaw = _godot.space.facing(NavigationTask.for_2d_pilot(controls, senses)[2])
		heading = _yaw
	var wish: Vector3 = Vector3(controls[1], 0, -controls[0]).rotated(Vector3.UP, heading)
	var buttons: Array = []
	var sprints: bool = wish.length() > 0.501 * (Model.WALK_SPEED + Model.SPRINT_SPEED)
	if sprints and _buttons.sprint != "":
		buttons.append(_buttons.sprint)
	if _holds_jump(controls[3] > 0.5, feet) and _buttons.jump != "":
		buttons.append(_buttons.jump)
	wish *= 100.0 / GRAIN / max(wish.length(), Model.SPRINT_SPEED if sprints else Model.WALK_SPEED)
	return [Model.ACTION_REPEAT, round(wish.x) * GRAIN, round(wish.z) * GRAIN, buttons]


# A jump is let go just before its peak, so that the next press comes in time. Only in 2D is it cut short.
func _holds_jump(is_wanted: bool, feet: Object) -> bool:
	if _is_jumping:
		_is_jumping = feet.fall_speed < -Model.GRAVITY * SECONDS and (is_wanted or not Space.IS_2D)
	elif is_wanted and feet.grounded:
		_is_jumping = true
	elif is_wanted and _air_jumps > 0 and feet.fall_speed >= 0.0:
		_air_jumps -= 1
		_is_jumping = true
	return _is_jumping
