# A capsule that moves the way its camera looks. The body itself never turns after it is placed.
extends KinematicBody

const WALK_SPEED = 5.0
const JUMP_SPEED = 6.0
const GRAVITY = 16.0
const RESPONSE = 12.0

var velocity = Vector3.ZERO
var aim = 0.0

var _wish = Vector3.ZERO
var _jumps = false


func place(position, yaw):
	transform = Transform(Basis(Vector3.UP, yaw), position)
	aim = yaw
	velocity = Vector3.ZERO


# For one tick. `wish` is in the camera's frame, in multiples of the walking speed.
func steer(wish, jumps):
	_wish = wish
	_jumps = jumps


func _physics_process(delta):
	var rise = JUMP_SPEED if _jumps and is_on_floor() else velocity.y - GRAVITY * delta
	velocity = velocity.linear_interpolate(_wish.rotated(Vector3.UP, aim) * WALK_SPEED, RESPONSE * delta)
	velocity.y = rise
	velocity = move_and_slide(velocity, Vector3.UP)
	$Boom.rotation.y = aim - rotation.y
	steer(Vector3.ZERO, false)
