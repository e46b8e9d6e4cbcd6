# Puts copies of a character's scene into the level. Each episode gets a new one, so no state lives on.

const Original = preload("character_original.gd")

var layer = 0  # that the bodies are on

var _godot
var _level
var _scene
var _in_place
var _original = null  # the level's own instance, if it has one
var _original_root = null  # of the level in which that was looked for
var _roots = {}  # of each row's copy, which may be a node above its body


func _init(godot, level, setup):
	_godot = godot
	_level = level
	_scene = load(setup.character)
	_in_place = setup.in_place


func has_body():
	var root = _godot.instantiate(_scene) if _scene is PackedScene else Node.new()
	var found = _body_in(root) != null
	root.free()
	return found


# The body of a new copy, with its origin at `at`.
func spawn(row: int, at: Vector3, yaw: float):
	remove(row)
	_find_original()
	var root = _godot.instantiate(_scene)
	var body = _body_in(root)
	_roots[row] = root
	var before = _original.prepare(root) if _original != null else null
	var parent = _original.parent if _original != null and is_instance_valid(_original.parent) else _level.root
	var top = root if _godot.is_a(root, "Node3D") else body
	var space: Object = _godot.space
	if space.IS_2D:
		top.position = parent.to_local(space.outward(at)) if parent is Node2D else space.outward(at)
	else:
		top.transform = _godot.pose(Basis(Vector3.UP, yaw), at) * _godot.pose(top.transform.basis, Vector3())
		if _original != null and _godot.is_a(parent, "Node3D"):
			var unturn = parent.global_transform.basis.orthonormalized().inverse()
			top.transform = _godot.pose(unturn * top.transform.basis, parent.to_local(at))
	_level.admit(root, parent)
	space.put(body, at)
	if _original != null:
		_original.finish(root, before)
		if row == 0:
			_original.attract_cameras(root)
	for node in [root] + Array(_level.descendants(root)):
		if _level.is_collider(node):
			node.collision_layer = 0  # as with pilots, nothing feels it: no trigger, ray or other copy
			node.collision_mask &= ~layer
		elif node is CanvasItem and (not space.IS_2D or node.get_parent() is CanvasLayer):
			node.hide()
	body.collision_layer = layer
	return body


func remove(row: int):
	var root = _roots.get(row)
	_roots.erase(row)
	if row == 0 and _original != null:
		_original.attract_cameras(null)
	if is_instance_valid(root):
		if root.get_parent() != null:
			root.get_parent().remove_child(root)
		root.queue_free()


func _find_original():
	if not _in_place or (is_instance_valid(_original_root) and _original_root == _level.root):
		return
	_original_root = _level.root
	_original = null
	for node in _level.taken:
		if is_instance_valid(node) and _level.scene_file_of(node) == _scene.resource_path:
			_original = Original.new(_godot, _level, _scene, node)
			return


func _body_in(root):
	for node in [root] + Array(_level.descendants(root)):
		if _godot.is_a(node, "CharacterBody3D") or _godot.is_a(node, "RigidBody3D"):
			return node
	return null
