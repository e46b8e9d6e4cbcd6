# Puts copies of a character's scene into the level. Each episode gets a new one, so no state lives on.

var _godot
var _level
var _scene
var _roots = {}  # of each character's copy, which may be a node above its body


func _init(godot, level, scene):
	_godot = godot
	_level = level
	_scene = scene


func has_body():
	var root = _godot.instantiate(_scene) if _scene is PackedScene else Node.new()
	var found = _body_in(root) != null
	root.free()
	return found


# The body of a new copy, with its origin at `at`.
func spawn(character, at: Vector3, yaw: float):
	remove(character)
	var root = _godot.instantiate(_scene)
	var body = _body_in(root)
	_roots[character] = root
	var top = root if _godot.is_a(root, "Node3D") else body
	top.transform = _godot.pose(Basis(Vector3.UP, yaw), at) * _godot.pose(top.transform.basis, Vector3())
	_level.admit(root)
	body.global_transform = _godot.pose(body.global_transform.basis, at)
	for node in [root] + Array(_level.descendants(root)):
		if _level.is_collider(node):
			node.collision_layer = 0  # as with pilots, nothing feels it: no trigger, ray or other copy
		elif node is CanvasItem:
			node.hide()
	return body


func remove(character):
	var root = _roots.get(character)
	_roots.erase(character)
	character.let_go()
	if is_instance_valid(root):
		if root.get_parent() != null:
			root.get_parent().remove_child(root)
		root.queue_free()


func _body_in(root):
	for node in [root] + Array(_level.descendants(root)):
		if _godot.is_a(node, "CharacterBody3D") or _godot.is_a(node, "RigidBody3D"):
			return node
	return null
