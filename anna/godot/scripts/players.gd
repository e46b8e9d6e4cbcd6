# Tells the level's own player from its platforms and its other characters, and measures it.

const Shapes2D = preload("baking/shapes_2d.gd")

const NAMES = ["player", "playercharacter", "playerbody", "playercontroller", "fpscontroller", "hero"]
const STEERING = ["Input.get_vector(", "Input.get_axis(", "Input.get_action_strength("]
const STEERING_KEYS = 3  # a door or a shopkeeper reads a key too, but not this many

var _godot


func _init(godot):
	_godot = godot


func is_player(node):
	var walks = _godot.is_a(node, "CharacterBody3D")
	if not walks and not _godot.is_a(node, "RigidBody3D"):
		return false
	if _is_called_player(node):
		return true
	var source = _source_of(node)
	if "move_and_slide" in source or not walks:
		return _reads_steering(source) or (walks and _holds_camera(node))
	return walks and _holds_camera(node) and _has_capsule(node)


# Its size from the bounds of its shapes, or null if it has none that can be measured.
func measure(body):
	if _godot.space.IS_2D:
		return _measure_in_2d(body)
	var bounds = null
	for part in _parts_of(body):
		var box = _box_of(part[0])
		if box != null:
			var part_bounds = _bounds_of(box, body.global_transform * part[1])
			bounds = part_bounds if bounds == null else bounds.merge(part_bounds)
	if bounds == null:
		return null
	var centre = bounds.position + bounds.size / 2
	return {
		"feet": [centre.x, bounds.position.y, centre.z],
		"radius": max(bounds.size.x, bounds.size.z) / 2,
		"height": bounds.size.y,
		"collision_mask": body.collision_mask,
	}


func _measure_in_2d(body: Node):
	var bounds = Shapes2D.bounds_of(body)
	if bounds == null or bounds.get_area() == 0.0:
		return null
	var space: Object = _godot.space
	var feet: Vector3 = space.inward(bounds.position + bounds.size * Vector2(0.5, 1.0 if space.is_side else 0.5))
	return {
		"feet": [feet.x, feet.y, feet.z],
		"radius": bounds.size.x / 2.0 / space.pixels,
		"height": bounds.size.y / space.pixels,
		"collision_mask": body.collision_mask,
	}


func _is_called_player(node):
	for label in [node.name] + Array(node.get_groups()):
		var word = String(label).to_lower().replace("_", "").trim_prefix("anna").trim_suffix("3d").trim_suffix("2d")
		if word.rstrip("0123456789") in NAMES:
			return true
	return false


# The code of a node, of the scripts that it extends, and of its children, which may be its states.
func _source_of(node):
	var source = ""
	var script = node.get_script()
	while script != null:
		source += script.source_code
		script = script.get_base_script()
	for child in node.get_children():
		source += _source_of(child)
	return source


func _reads_steering(source):
	for call in STEERING:
		if call in source:
			return true
	return source.count("Input.is_") >= STEERING_KEYS


func _holds_camera(node):
	for child in node.get_children():
		if not child is Viewport and (_godot.is_a(child, "Camera3D") or _holds_camera(child)):
			return true
	return false


func _has_capsule(body):
	for part in _parts_of(body):
		if _godot.is_a(part[0], "CapsuleShape3D"):
			return true
	return false


func _parts_of(body):
	var parts = []
	for child in body.get_children():
		if _godot.is_a(child, "CollisionShape3D") and child.shape != null and not child.disabled:
			parts.append([child.shape, child.transform])
	return parts


func _box_of(shape):
	var points = shape.points if _godot.is_a(shape, "ConvexPolygonShape3D") else []
	if _godot.is_a(shape, "ConcavePolygonShape3D"):
		points = shape.get_faces()
	if points.size() > 0:
		var bounds = AABB(points[0], Vector3())
		for point in points:
			bounds = bounds.expand(point)
		return bounds
	var size = _size_of(shape)
	return null if size == null else AABB(-size / 2, size)


func _size_of(shape):
	if _godot.is_a(shape, "BoxShape3D"):
		return _godot.box_size(shape)
	if _godot.is_a(shape, "SphereShape3D"):
		return Vector3.ONE * 2 * shape.radius
	if _godot.is_a(shape, "CylinderShape3D"):
		return Vector3(2 * shape.radius, shape.height, 2 * shape.radius)
	if _godot.is_a(shape, "CapsuleShape3D"):
		var measures = _godot.measure_capsule(shape)
		var size = Vector3.ONE * 2 * measures[0]
		size[measures[2]] = measures[1]
		return size
	return null


# Which way the player faces must not change its width, so this is not the box around the turned box.
func _bounds_of(box, pose):
	var size = box.size
	var width = 0.0
	var height = 0.0
	for edge in [pose.basis.x * size.x, pose.basis.y * size.y, pose.basis.z * size.z]:
		width = max(width, Vector2(edge.x, edge.z).length())
		height = max(height, abs(edge.y))
	var extent = Vector3(width, height, width)
	return AABB(pose * (box.position + size / 2) - extent / 2, extent)
