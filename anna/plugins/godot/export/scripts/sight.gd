# How a navigator looks at its target, and what its pilot must not take for a wall.

const CLEARANCE = 1.3  # in steps: a line this high passes over stairs, and under no hurdle

var _godot
var _stage
var _body
var _carrier
var _ray
var _point  # that the last ray hit
var _overlooked = -1  # the followed node's id, or 0


# `stage` is the navigator's child that holds the rig, and `carrier` the node that it moves.
func _init(godot, stage, body, carrier):
	_godot = godot
	_stage = stage
	_body = body
	_carrier = carrier
	_ray = godot.make("RayCast3D")
	_ray.enabled = false  # cast on demand only
	_ray.collision_mask = int(body.collision_mask)
	stage.add_child(_ray)
	overlook(null)


# In training there was neither a body of the navigator's own nor one at the goal, so no ray may see them.
func overlook(followed):
	var id = followed.get_instance_id() if followed else 0
	if id == _overlooked:
		return
	_overlooked = id
	var own = _below(_carrier, "PhysicsBody3D")
	var unseen = own + (_below(followed, "PhysicsBody3D") if followed else [])
	for ray in _below(_stage, "RayCast3D"):
		ray.clear_exceptions()
		for body in unseen:
			ray.add_exception(body)
	for mover in _below(_stage, "PhysicsBody3D"):
		for body in own:
			if body != mover:
				mover.add_collision_exception_with(body)


# Goals lay on the floor in training, but a node's origin is often at its middle.
# A point more than `depth` above the floor is a goal in the air.
func floor_below(point: Vector3, depth: float) -> Vector3:
	var lift = Vector3.UP * _body.step_height / 2.0
	if _hits(point + lift, Vector3.DOWN * depth - lift):
		var ground = _point
		if point.y - ground.y > _body.step_height:
			return ground
	return point


# The floor at most `above` over a point and `below` under it, or null.
func floor_within(point: Vector3, above: float, below: float):
	return _point if _hits(point + Vector3.UP * above, Vector3.DOWN * (above + below)) else null


func is_clear(from: Vector3, to: Vector3) -> bool:
	return from.is_equal_approx(to) or not _hits(from, to - from)


# Near the goal, on its floor, and not beyond a wall.
func reaches(feet: Vector3, goal: Vector3, radius: float) -> bool:
	var offset = goal - feet
	if Vector2(offset.x, offset.z).length() > radius or abs(offset.y) > _body.height:
		return false
	return offset.length() < _body.radius or not _hits(feet + Vector3.UP * CLEARANCE * _body.step_height, offset)


# Whether a stride between two places of the feet went through the goal.
func passes(from: Vector3, to: Vector3, goal: Vector3, radius: float) -> bool:
	var stride: Vector3 = Vector3(to.x - from.x, 0, to.z - from.z)
	var share: float = stride.dot(goal - from) / max(stride.length_squared(), 1e-9)
	return reaches(from + (to - from) * clamp(share, 0.0, 1.0), goal, radius)


func _hits(from: Vector3, reach: Vector3) -> bool:
	_point = _godot.space.cast(_ray, _godot.RAY_REACH, from, reach)
	return _point != null


func _below(node, type) -> Array:
	var found = [node] if _godot.is_a(node, type) else []
	for child in node.get_children():
		found += _below(child, type)
	return found
