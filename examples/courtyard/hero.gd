extends CharacterBody3D

const SPEED := 5.0
const JUMP_SPEED := 8.0
const GRAVITY := 20.0


func _physics_process(delta: float) -> void:
	var stick := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") * SPEED
	velocity = Vector3(stick.x, velocity.y - GRAVITY * delta, stick.y)
	if is_on_floor() and Input.is_action_just_pressed("ui_accept"):
		velocity.y = JUMP_SPEED
	move_and_slide()
