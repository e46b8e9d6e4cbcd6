# A car that the arrow keys drive, unless something else does.
extends Node2D

const TOP_SPEED = 450.0
const ACCELERATION = 400.0
const TURN_RATE = 3.0

var has_driver = false
var steering = 0.0  # -1 is left
var pedal = 0  # -1 brakes
var speed = 0.0
var has_crashed = false


func _physics_process(delta):
	if not has_driver:
		steering = Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left")
		pedal = Input.get_action_strength("ui_up") - Input.get_action_strength("ui_down")
	speed = clamp(speed + pedal * ACCELERATION * delta, 0.0, TOP_SPEED)
	rotation += steering * TURN_RATE * delta
	# By name, since the two generations call this body's class differently.
	if call("move_and_collide", transform.x * speed * delta):
		speed = 0.0
		has_crashed = true
