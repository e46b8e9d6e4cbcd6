# Tells where things are drawn, and finds those that look like floor and stop nothing.

const Players = preload("../players.gd")

const FLUSH: float = 0.3  # metres between a drawn top and the feet that stood on it
const FAR_WIDER: float = 2.0  # times

var _godot: Object
var _space: Object
var _level: Object


func _init(godot: Object, level: Object) -> void:
	_godot = godot
	_space = godot.space
	_level = level


# Where the player should head for to touch a node. In a tall area, such as a finish line, that is the floor.
func aim_at(node: Node, feet: Object) -> Vector3:
	var middle: Vector3 = _middle_of(node)
	var shape = _shape_of(node)
	if shape == null or shape.height < 2.0 * feet.height or _space.up != Vector3.UP:
		return middle
	var ground = feet.cast(middle, Vector3.DOWN * (middle.y - shape.feet[1] + feet.height))
	if ground != null:
		middle.y = min(middle.y, max(ground.y, shape.feet[1]) + feet.height / 2.0)
	return middle


func is_far_wider(outer: Node, inner: Node) -> bool:
	var wide = _shape_of(outer)
	var narrow = _shape_of(inner)
	if wide == null or narrow == null:
		return false
	return wide.radius >= FAR_WIDER * narrow.radius and wide.height > narrow.height


func surrounds(outer: Node, inner: Node) -> bool:
	if not is_far_wider(outer, inner):
		return false
	var wide: Dictionary = _shape_of(outer)
	return _middle_of(outer).distance_to(_middle_of(inner)) < min(wide.radius, wide.height / 2.0)


# The bodies that are drawn, yet have no collision: each its path, and the corners of what is drawn.
func hollow_bodies() -> Array:
	var found: Array = []
	for node in _level.descendants(_level.root):
		var is_fixed: bool = _godot.is_a(node, "StaticBody3D") or _godot.is_animatable(node)
		if not is_fixed or _is_solid(node) or _is_switched(node) or _is_switched(node.get_parent()):
			continue
		var whole: Node = _whole_of(node)
		var bounds = _drawn(whole)
		for part in _level.descendants(whole):
			var own = _drawn(part)
			bounds = own if bounds == null else bounds if own == null else bounds.merge(own)
		if bounds != null:
			var low: Vector3 = bounds.position
			var high: Vector3 = bounds.end
			found.append([_level.path_of(node), [low.x, low.y, low.z], [high.x, high.y, high.z]])
	return found


# The path of what is drawn as a floor at a place where nothing holds the player up, or "".
func false_floor_at(at: Vector3, feet: Object) -> String:
	if feet.cast(at + Vector3.UP * FLUSH, Vector3.DOWN * 2.0 * FLUSH) != null:
		return ""
	for node in _level.descendants(_level.root):
		var bounds = _drawn(node)
		if bounds == null or abs(bounds.end.y - at.y) > FLUSH or _moves(node):
			continue
		if bounds.grow(0.01).has_point(Vector3(at.x, bounds.end.y, at.z)):
			return _level.path_of(node)
	return ""


# An area's shape may be far from its origin.
func _middle_of(node: Node) -> Vector3:
	for child in node.get_children():
		if _godot.is_a(child, "CollisionShape3D"):
			return _space.origin_of(child)
		if child.is_class("CollisionPolygon2D") and child.polygon.size() > 0:
			var flat: Rect2 = _around(child.polygon)
			return _space.inward(child.global_transform * (flat.position + flat.size / 2.0))
	return _space.origin_of(node)


func _shape_of(node: Node):
	return Players.new(_godot).measure(node) if _godot.is_a(node, "CollisionObject3D") else null


# A body that draws nothing is drawn by its parent or its siblings, if it is the only body there.
func _whole_of(body: Node) -> Node:
	var parent: Node = body.get_parent()
	for part in _level.descendants(parent):
		var is_own: bool = part == body or String(part.get_path()).begins_with(String(body.get_path()) + "/")
		if _drawn(part) != null if is_own else _level.is_collider(part) and not _godot.is_a(part, "Area3D"):
			return body
	return body if parent == _level.root else parent


func _moves(node: Node) -> bool:
	while node != _level.root:
		if _godot.is_a(node, "CollisionObject3D") and not _godot.is_a(node, "StaticBody3D"):
			return true
		node = node.get_parent()
	return false


# Whether its script may turn its collision on.
func _is_switched(node: Node) -> bool:
	var code: String = "" if node.get_script() == null else node.get_script().source_code
	return "disabled" in code or "collision_layer" in code


func _is_solid(body: Node) -> bool:
	for holder in body.get_shape_owners():
		if not body.is_shape_owner_disabled(holder) and body.shape_owner_get_shape_count(holder) > 0:
			return body.collision_layer != 0
	return false


# The box around what one node draws, or null.
func _drawn(node: Node):
	if not (node.has_method("is_visible_in_tree") and node.is_visible_in_tree()):
		return null
	if not _space.IS_2D:
		var is_mesh: bool = _godot.is_a(node, "MeshInstance3D") or _godot.is_a(node, "CSGShape3D")
		if not is_mesh:
			return null
		return _corners_of(node.global_transform, node.get_aabb())
	var flat: Rect2
	if node.is_class("Sprite") or node.is_class("Sprite2D") or node is ColorRect:
		flat = Rect2(Vector2(), node.get_rect().size) if node is ColorRect else node.get_rect()
	elif node is Polygon2D and node.polygon.size() > 0:
		flat = _around(node.polygon)
	else:
		return null
	var bounds: AABB = AABB(_space.inward(node.get_global_transform() * flat.position), Vector3())
	return bounds.expand(_space.inward(node.get_global_transform() * flat.end))


func _corners_of(pose, box: AABB) -> AABB:
	var bounds: AABB = AABB(pose * box.position, Vector3())
	for number in 8:
		bounds = bounds.expand(pose * box.get_endpoint(number))
	return bounds


func _around(points) -> Rect2:
	var bounds: Rect2 = Rect2(points[0], Vector2())
	for point in points:
		bounds = bounds.expand(point)
	return bounds
