# The scene that the trainer asked for, in place of the game's current one, and its copies.

const Godot = preload("godot.gd")

var path
var roots = []

var _godot = Godot.new()
var _tree
var _ignore
var _scene
var _holders = []  # what holds the roots in the tree


func _init(tree, scene_path, ignore):
	_tree = tree
	_ignore = ignore
	path = scene_path


# False if the scene cannot be loaded.
func open():
	_scene = load(path) if ResourceLoader.exists(path) else null
	var root = _instantiate() if _scene is PackedScene else null
	if root == null:
		return false
	_godot.listen(root, "tree_entered", self, "_on_first_entered")
	_add(root, root)
	return true


# The first is in the window's world, where it was made to be. The others stand in a square, or in worlds.
func add_copies(total, spacing):
	var side = int(ceil(sqrt(total)))
	for index in range(1, total):
		var root = _instantiate()
		var holder = _godot.make_world(_tree.root) if spacing == 0 else root
		var offset = Vector2(index % side, floor(float(index) / side)) * spacing
		if spacing == 0:
			holder.add_child(root)
		else:
			root.transform.origin += offset if root is Node2D else Vector3(offset.x, 0, offset.y)
			_yield_the_view(root)
		_add(holder, root)


func close():
	for holder in _holders:
		if is_instance_valid(holder):
			holder.queue_free()


func _instantiate():
	var root = _godot.instantiate(_scene)
	for node in _godot.family(root) if root != null else []:
		if is_instance_valid(node) and node != root and _is_ignored(node, root):
			node.free()
	return root


func _is_ignored(node, root):
	for pattern in _ignore:
		if String(node.name).match(pattern) or String(root.get_path_to(node)).match(pattern):
			return true
	return node.is_in_group("anna_ignore")


# One world needs only one camera, sun and HUD.
func _yield_the_view(root):
	for node in _godot.family(root):
		if node is Camera2D or _godot.is_a(node, "Camera3D"):
			node.set("current", false)
			node.set("enabled", false)
		elif node is CanvasLayer or _godot.is_a(node, "DirectionalLight3D"):
			node.set("visible", false)


func _add(holder, root):
	_holders.append(holder)
	roots.append(root)
	_tree.root.add_child(holder)


func _on_first_entered():
	_tree.current_scene = roots[0]
