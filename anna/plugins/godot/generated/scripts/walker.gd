extends CharacterBody3D
# The body that this level was made for. W and S walk, A and D turn, Shift sprints and Space jumps.

const LOWEST: float = -200.0  # a fall below this height ends at the start
const STRIDE: float = 0.1  # metres onto a step

@export var walk_speed: float = 5.0
@export var sprint_speed: float = 9.0
@export var turn_speed: float = 240.0
@export var jump_height: float = 1.0
@export var step_height: float = 0.4
@export var max_slope: float = 46.0
@export var gravity: float = 20.0
@export var acceleration: float = 0.0  # 0 is instant
@export var air_control: float = 1.0
@export var air_jumps: int = 0
@export var air_jump_height: float = 0.0  # 0 is `jump_height`

var _start: Vector3
var _air_jumps_left: int = 0
var _was_jumping: bool = false


func _ready() -> void:
	_start = transform.origin


func _physics_process(delta: float) -> void:
	rotate_y(_axis(KEY_D, KEY_A) * turn_speed * PI / 180 * delta)
	var speed: float = sprint_speed if Input.is_key_pressed(KEY_SHIFT) else walk_speed
	var wish: Vector3 = transform.basis.z * _axis(KEY_W, KEY_S) * speed
	var run: Vector3 = wish
	if acceleration > 0:
		var rate: float = acceleration * (1.0 if is_on_floor() else air_control)
		run = Vector3(velocity.x, 0, velocity.z).move_toward(wish, rate * delta)
	_jump()
	velocity = Vector3(run.x, velocity.y - gravity * delta, run.z)
	if is_on_floor() and is_on_wall():
		_climb(wish.normalized() * STRIDE)
	_move()
	if transform.origin.y < LOWEST:
		transform.origin = _start
		velocity = Vector3()


# anna takes these for its pilot, instead of measuring them.
func anna_movement() -> Dictionary:
	return {
		"walk_speed": walk_speed,
		"sprint_speed": sprint_speed,
		"turn_speed": turn_speed,
		"jump_height": jump_height,
		"step_height": step_height,
		"max_slope": max_slope,
		"gravity": gravity,
		"acceleration": acceleration,
		"air_control": air_control,
		"air_jumps": air_jumps,
		"air_jump_height": air_jump_height,
	}


func _axis(minus: int, plus: int) -> float:
	return float(Input.is_key_pressed(plus)) - float(Input.is_key_pressed(minus))


func _jump() -> void:
	var is_pressed: bool = Input.is_key_pressed(KEY_SPACE) and not _was_jumping
	_was_jumping = Input.is_key_pressed(KEY_SPACE)
	if is_on_floor():
		_air_jumps_left = air_jumps
	if is_pressed and is_on_floor():
		velocity.y = sqrt(2 * gravity * jump_height)
	elif is_pressed and _air_jumps_left > 0:
		velocity.y = sqrt(2 * gravity * (air_jump_height if air_jump_height > 0 else jump_height))
		_air_jumps_left -= 1


func _climb(stride: Vector3) -> void:
	var lift: Vector3 = Vector3.UP * (step_height + 0.02)
	var raised = global_transform
	raised.origin += lift
	if velocity.y <= 0 and test_move(global_transform, stride) and not test_move(raised, stride):
		for motion in [lift, stride, -lift]:
			move_and_collide(motion)


func _move() -> void:
	floor_max_angle = max_slope * PI / 180
	move_and_slide()
