# A plate that the arrow keys tilt, unless something else does.
extends Node

const MOST_TILT = 0.3
const TILT_RATE = 1.5

var has_driver = false
var stick = Vector2()  # the way that it is to slope: to the right, and to the front
var tilt = Vector2()


func _physics_process(delta):
	if not has_driver:
		stick.x = Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left")
		stick.y = Input.get_action_strength("ui_down") - Input.get_action_strength("ui_up")
	tilt = tilt.move_toward(stick * MOST_TILT, TILT_RATE * delta)
	set("rotation", Vector3(tilt.y, 0, -tilt.x))  # by name, since the generations differ on this node's class


func level():
	tilt = Vector2()
	set("rotation", Vector3())
