extends CharacterBody3D

const SPEED = 5.0
const JUMP_SPEED = 4.5


func _physics_process(delta: float) -> void:
	if not is_on_floor():
		velocity += get_gravity() * delta
	elif Input.is_action_just_pressed("ui_accept"):
		velocity.y = JUMP_SPEED

	var keys := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	var ahead := (transform.basis * Vector3(keys.x, 0, keys.y)).normalized()
	velocity.x = ahead.x * SPEED
	velocity.z = ahead.z * SPEED
	move_and_slide()
