# How a 2D pilot moves through the level in one tick, in pixels. The twin's motion_2d.py does the same.

const SLIDES: int = 3
const STUCK: float = 0.1  # a pilot that gains less than this share of a stride has met a wall
const TINY: float = 0.0001
const GAP: float = 0.004  # metres

var _space: Object
var _mover: PhysicsBody2D
var _body: Dictionary
var _pixels: float
var _step_height: float
var _min_floor_normal: float
var _slope: float  # the tangent of the steepest floor


func _init(space: Object, mover: PhysicsBody2D, body: Dictionary) -> void:
	_space = space
	_mover = mover
	_body = body
	_pixels = space.pixels
	_step_height = body.step_height * _pixels
	_min_floor_normal = body.min_floor_normal
	_slope = tan(acos(_min_floor_normal))


func advance(pilot: Object, dt: float) -> void:
	var at: Vector2 = _space.outward(pilot.feet)
	var shift: Vector2 = _carried(pilot, at, dt)
	_mover.set_position(at + Vector2(0, min(shift.y, 0.0)))
	if _space.is_side:
		_from_the_side(pilot, shift, dt)
	else:
		_from_above(pilot, dt)
	pilot.feet = _space.inward(_mover.get_position())
	if pilot.carrier != null:
		pilot.aboard = _space.inward(pilot.carrier.to_local(_mover.get_position()))


# What stopped the move, or null. Godot 3 also reports a surface that the body only rests against.
func move(motion: Vector2):
	var hit = _mover.move_and_collide(motion, false)  # rigid bodies stop it, as in Godot 4
	return hit if hit != null and hit.get_remainder().length() > TINY else null


func is_floor(hit) -> bool:
	return hit != null and -hit.get_normal().y >= _min_floor_normal


func _carried(pilot: Object, at: Vector2, dt: float) -> Vector2:
	var carrier = pilot.carrier
	pilot.carrier = null
	if not is_instance_valid(carrier) or not carrier.is_inside_tree():
		return Vector2()
	var way: Vector2 = carrier.to_global(_space.outward(pilot.aboard)) - at
	if way.length() > _body.height * _pixels:
		return Vector2()  # the platform has snapped back to its start
	if "constant_linear_velocity" in carrier:
		var spin: float = carrier.constant_angular_velocity * (carrier.global_position.y - at.y)
		way.x += (carrier.constant_linear_velocity.x + spin) * dt
	return way


func _from_above(pilot: Object, dt: float) -> void:
	var motion: Vector2 = _space.outward(pilot.velocity) * dt
	for _slide in SLIDES:
		var hit = move(motion)
		if hit == null:
			break
		motion = hit.get_remainder().slide(hit.get_normal().normalized())
	pilot.grounded = true


func _from_the_side(pilot: Object, shift: Vector2, dt: float) -> void:
	var stride: float = pilot.velocity.x * _pixels * dt + shift.x
	if abs(stride) > TINY:
		_run(pilot, stride)
	var was_grounded: bool = pilot.grounded
	var drop: float = max(_step_height, _climb(stride)) + abs(shift.y)
	if not was_grounded:
		pilot.fall_speed = min(pilot.fall_speed + _body.gravity * dt, _body.max_fall_speed)
		drop = pilot.fall_speed * _pixels * dt
	var before: Vector2 = _mover.get_position()
	var hit = move(Vector2(0, drop))
	pilot.grounded = drop > 0.0 and is_floor(hit)
	if pilot.grounded:
		if _body.get("is_carried", false) and hit.get_collider() is Node2D:
			pilot.carrier = hit.get_collider()
	elif was_grounded:
		_mover.set_position(before)  # it has run off an edge
	elif hit != null and abs(hit.get_normal().y) >= _min_floor_normal:
		pilot.fall_speed = 0.0
	elif hit != null:
		move(hit.get_remainder().slide(hit.get_normal().normalized()))


# Moves sideways. Where that is blocked, it tries to go over: up, on and down again.
func _run(pilot: Object, stride: float) -> void:
	var hit = move(Vector2(stride, 0))
	if hit == null:
		return
	var is_slope: bool = is_floor(hit)
	if pilot.grounded or is_slope:
		var rest: float = hit.get_remainder().x
		var blocked_at: Vector2 = _mover.get_position()
		move(Vector2(0, -max(_step_height, _climb(rest) if is_slope else 0.0)))
		hit = move(Vector2(rest, 0))
		if hit == null or hit.get_remainder().x / rest < 1.0 - STUCK:
			hit = move(Vector2(0, blocked_at.y - _mover.get_position().y))
			if hit == null or is_floor(hit):
				return
		_mover.set_position(blocked_at)
	if pilot.velocity.x * stride > 0.0:
		pilot.velocity = Vector3()


# The height that the steepest floor gains over so many pixels.
func _climb(pixels: float) -> float:
	return abs(pixels) * _slope + GAP * _pixels
