# The stock pilot: how it moves in one tick, and what it senses. The twin follows this step for step.

const MAX_SLIDES = 3
const TINY = 0.00001
const AT_ONCE: float = 1e6  # as an acceleration

var feet: Vector3 = Vector3()
var yaw: float = 0.0
var fall_speed: float = 0.0
var grounded: bool = true
var hazard: bool = false  # stays set until its reader clears it
var velocity: Vector3 = Vector3()  # its own, over the ground; only in a side view do walls stop it
var carrier = null  # what it stands on
var aboard: Vector3  # its feet in the carrier's own coordinates

var _godot
var _rig
var _mover
var _ground_ray
var _has_triggers: bool
var _legs  # they move a 2D pilot
var _body
var _dt: float
var _step_height: float
var _min_floor_normal: float
var _ground_ray_lift: Vector3
var _acceleration: float
var _air_acceleration: float
var _most_air_jumps: int
var _is_carried: bool
var _jump_cut: float
var _is_jumping: bool = false  # it has held the jump since it took off
var _air_jumps: int = 0  # that are left
var _trigger: int = -1  # the one that it is inside


func _init(godot, rig, body, dt):
	_godot = godot
	_rig = rig
	_legs = rig.legs
	_mover = rig.mover
	_ground_ray = rig.get("ground_ray")  # a 2D rig has none
	_has_triggers = rig.actors.has_triggers
	_jump_cut = body.get("jump_cut", 1.0)
	_body = body
	_dt = dt
	_step_height = body.step_height
	_min_floor_normal = body.min_floor_normal
	_ground_ray_lift = Vector3.UP * (body.step_height + body.radius)
	_acceleration = body.get("acceleration", AT_ONCE)
	_air_acceleration = body.get("air_acceleration", AT_ONCE)
	_most_air_jumps = int(body.get("air_jumps", 0))
	_is_carried = body.get("is_carried", false)


func place(at: Vector3, facing: float):
	feet = at
	yaw = _rig.space.facing(facing) if _legs else facing
	_is_jumping = false
	fall_speed = 0.0
	grounded = true
	hazard = false
	velocity = Vector3()
	_air_jumps = _most_air_jumps
	_trigger = -1
	carrier = null


# For a game that moves the pilot itself: whatever it stood on no longer holds it.
func shift(to: Vector3) -> void:
	feet = to
	carrier = null


# Speeds are in m/s along the pilot's own axes. `turn` is in rad/s to the left, and in 2D is the yaw to face.
func tick(forward: float, right: float, turn: float, jump: bool):
	if _legs:
		yaw = _rig.space.facing(turn)
		right = 0.0 if _rig.space.is_side else right
	else:
		yaw += turn * _dt
	var wish: Vector3 = Vector3(right, 0, -forward).rotated(Vector3.UP, yaw)
	velocity = velocity.move_toward(wish, (_acceleration if grounded else _air_acceleration) * _dt)
	if jump and grounded:
		fall_speed = -_body.jump_speed
		grounded = false
		_is_jumping = true
	elif jump and _air_jumps > 0 and fall_speed >= 0.0:
		fall_speed = -_body.air_jump_speed
		_air_jumps -= 1
		_is_jumping = true
	elif _is_jumping and not jump:
		fall_speed = max(fall_speed, fall_speed * _jump_cut)
		_is_jumping = false
	if _legs:
		_legs.advance(self, _dt)
	else:
		_walk(velocity * _dt if carrier == null else velocity * _dt + _ride())
		var resting: bool = not grounded and _fall()
		if fall_speed >= 0.0:
			grounded = _snap_to_floor() or resting
		if carrier != null:
			aboard = carrier.global_transform.affine_inverse() * feet
	if grounded:
		fall_speed = 0.0
		_air_jumps = _most_air_jumps
	if _rig.has_hazards and not hazard:
		hazard = _rig.touches_hazard(feet)
	if _has_triggers:
		_set_off_triggers()


# Appends this pilot's row of senses.
func sense(row: Array):
	row.append(feet.x)
	row.append(feet.y)
	row.append(feet.z)
	row.append(yaw)
	row.append(fall_speed)
	row.append(1.0 if grounded else float(-_air_jumps))
	row.append(float(hazard))
	_rig.look(feet, yaw, row)


# Goes up or down with the floor, and returns how far that takes it sideways in this tick.
func _ride() -> Vector3:
	var under = carrier
	carrier = null
	if not is_instance_valid(under) or not under.is_inside_tree():
		return Vector3()
	var pose = under.global_transform
	var way: Vector3 = pose * aboard - feet
	if way.length() > _body.height:
		return Vector3()  # the platform has snapped back to its start
	feet.y += way.y
	if "constant_linear_velocity" in under:
		var spin: Vector3 = under.constant_angular_velocity
		way += (under.constant_linear_velocity + spin.cross(feet - pose.origin)) * _dt
	return Vector3(way.x, 0, way.z)


func _stand_on(collider: Object) -> void:
	carrier = collider if collider is Node and "global_transform" in collider else null


func _set_off_triggers() -> void:
	var before: int = _trigger
	_trigger = _rig.actors.trigger_at(feet)
	if _trigger < 0 or _trigger == before:
		return
	var trigger: Dictionary = _rig.actors.trigger(_trigger)
	var vector: Vector3 = trigger.vector
	grounded = false
	_is_jumping = false
	carrier = null
	if trigger.teleports:
		feet = vector
		fall_speed = 0.0
		_trigger = _rig.actors.trigger_at(feet)  # one at the far end must not send it straight back
	else:
		fall_speed = -vector.y
		if vector.x != 0.0 or vector.z != 0.0:
			velocity = Vector3(vector.x, 0, vector.z)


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
	if fall_speed < 0.0 and hit.get_normal().y <= -_min_floor_normal:
		fall_speed = 0.0
	elif fall_speed >= 0.0 and hit.get_normal().y >= _min_floor_normal:
		if _is_carried:
			_stand_on(hit.get_collider())
		return true
	else:
		_move(hit.get_remainder().slide(hit.get_normal().normalized()))
	return false


func _snap_to_floor() -> bool:
	var floor_y: float = _godot.floor_height(_ground_ray, feet + _ground_ray_lift, _min_floor_normal)
	if floor_y == -INF:
		return false
	if not grounded and floor_y < feet.y:
		return false  # the ray reaches a step below the feet, which only a grounded pilot may take
	feet.y = floor_y
	if _is_carried:
		_stand_on(_ground_ray.get_collider())
	return true


func _move(motion: Vector3):
	var hit = _godot.move(_mover, feet, motion)
	feet = _mover.get_transform().origin
	return hit
