extends KinematicBody

export var walk_speed = 4.0
export var run_speed = 7.0
export var acceleration = 30.0
export var jump_velocity = 7.0
export var gravity = 20.0
export var mouse_sensitivity = 0.003

var velocity = Vector3.ZERO

onready var pivot = $CameraPivot
onready var spring_arm = $CameraPivot/SpringArm
onready var camera = $CameraPivot/SpringArm/Camera
onready var skin = $Skin


func _ready():
	Input.set_mouse_mode(Input.MOUSE_MODE_CAPTURED)
	spring_arm.add_excluded_object(get_rid())


func _unhandled_input(event):
	if event is InputEventMouseMotion:
		pivot.rotate_y(-event.relative.x * mouse_sensitivity)
		spring_arm.rotation.x = clamp(spring_arm.rotation.x - event.relative.y * mouse_sensitivity, -1.2, 0.5)
	if event.is_action_pressed("ui_cancel"):
		get_tree().quit()


func _physics_process(delta):
	var input = Input.get_vector("move_left", "move_right", "move_forward", "move_back")
	var direction = Vector3(input.x, 0, input.y).rotated(Vector3.UP, camera.global_transform.basis.get_euler().y)
	var speed = run_speed if Input.is_action_pressed("sprint") else walk_speed
	var level = Vector3(velocity.x, 0, velocity.z).move_toward(direction * speed, acceleration * delta)
	velocity = Vector3(level.x, velocity.y - gravity * delta, level.z)

	if Input.is_action_just_pressed("jump") and is_on_floor():
		velocity.y = jump_velocity
	if Input.is_action_just_released("jump") and velocity.y > 0:
		velocity.y *= 0.5
	var snap = Vector3.DOWN * 0.3 if velocity.y <= 0 else Vector3.ZERO
	velocity = move_and_slide_with_snap(velocity, snap, Vector3.UP, true)

	if level.length() > 0.2:
		skin.rotation.y = lerp_angle(skin.rotation.y, atan2(-level.x, -level.z), 10 * delta)
	$HUD/Speed.text = "%.1f m/s" % level.length()
