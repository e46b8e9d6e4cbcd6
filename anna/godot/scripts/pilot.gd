# The stock pilot: how it moves in one tick, and what it senses. The twin follows this step for step.

const MAX_SLIDES = 3
const TINY = 0.00001

var feet: Vector3 = Vector3()
var yaw: float = 0.0
var fall_speed: float = 0.0
var grounded: bool = true
var hazard: bool = false  # stays set until its reader clears it

var _godot
var _rig
var _body
var _dt: float
var _step_height: float
var _min_floor_normal: float
var _ground_ray_lift: Vector3


func _init(godot, rig, body, dt):
	_godot = godot
	_rig = rig
	_body = body
	_dt = dt
	_step_height = body.step_height
	_min_floor_normal = body.min_floor_normal
	_ground_ray_lift = Vector3.UP * (body.step_height + body.radius)


func place(at: Vector3, facing: float):
	feet = at
	yaw = facing
	fall_speed = 0.0
	grounded = true
	hazard = false


# Speeds are in m/s along the pilot's own axes, and `turn` in rad/s to the left.
func tick(forward: float, right: float, turn: float, jump: bool):
	yaw += turn * _dt
	if grounded and jump:
		fall_speed = -_body.jump_speed
		grounded = false
	_walk(Vector3(right, 0, -forward).rotated(Vector3.UP, yaw) * _dt)
	var resting: bool = not grounded and _fall()
	if fall_speed >= 0.0:
		grounded = _snap_to_floor() or resting
		if grounded:
			fall_speed = 0.0
	if _rig.has_hazards and not hazard:
		hazard = _rig.touches_hazard(feet)


# Appends this pilot's row of senses.
func sense(row: Array):
	row.append(feet.x)
	row.append(feet.y)
	row.append(feet.z)
	row.append(yaw)
	row.append(fall_speed)
	row.append(float(grounded))
	row.append(float(hazard))
	_rig.look(feet, yaw, row)


# Every contact is a wall: slopes and stairs are climbed by the ground ray.
func _walk(motion: Vector3):
	for _slide in MAX_SLIDES:
		if motion.length() < TINY:
			return
		var hit = _move(motion)
		if hit == null:
			return
		var wall: Vector3 = hit.get_normal()
		wall.y = 0.0
		if wall.length() < TINY:
			return
		motion = hit.get_remainder()
		motion.y = 0.0
		motion = motion.slide(wall.normalized())


# True if the capsule itself came to rest on a floor, as it does on an edge.
func _fall() -> bool:
	fall_speed = min(fall_speed + _body.gravity * _dt, _body.max_fall_speed)
	var hit = _move(Vector3(0, -fall_speed * _dt, 0))
	if hit == null:
		return false
	if fall_speed < 0.0:
		fall_speed = 0.0
	elif hit.get_normal().y >= _min_floor_normal:
		return true
	else:
		_move(hit.get_remainder().slide(hit.get_normal().normalized()))
	return false


func _snap_to_floor() -> bool:
	var ray = _rig.ground_ray
	ray.transform.origin = feet + _ground_ray_lift
	ray.force_raycast_update()
	if not ray.is_colliding() or ray.get_collision_normal().y < _min_floor_normal:
		return false
	var floor_y: float = ray.get_collision_point().y
	if not grounded and floor_y < feet.y:
		return false  # the ray reaches a step below the feet, which only a grounded pilot may take
	feet.y = floor_y
	return true


func _move(motion: Vector3):
	var mover = _rig.mover
	mover.transform.origin = feet
	var hit = _godot.move(mover, motion)
	feet = mover.transform.origin
	return hit
