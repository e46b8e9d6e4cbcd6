# Tells Godot 4's on-screen notifiers and enablers when the camera sees them. The engine does that only
# while it draws, so in an unseen game their coins and enemies would sleep for ever.

const TICKS: int = 4  # between two looks
const PROCESS_MODES: Array = [0, 3, 2]  # by an enabler's `enable_mode`
const DISABLED: int = 4

var _godot: Object
var _is_seen: Dictionary = {}  # by the id of each notifier
var _size: Vector2 = Vector2()  # of the game's window, which an unseen game does not have


func _init(godot: Object, level: Object) -> void:
	_godot = godot
	if Engine.get_version_info().major < 4:
		return
	_size.x = ProjectSettings.get_setting("display/window/size/viewport_width")
	_size.y = ProjectSettings.get_setting("display/window/size/viewport_height")
	godot.listen(level.tree, "node_added", self, "_on_node_added")
	for node in level.descendants(level.tree.root):
		_on_node_added(node)


func tick(number: int) -> void:
	if number % TICKS != 1:
		return
	for id in _is_seen.keys():
		var node = instance_from_id(id)
		if node == null or not node.is_inside_tree():
			_is_seen.erase(id)
		elif _is_in_view(node) != _is_seen[id]:
			_is_seen[id] = not _is_seen[id]
			_tell(node, _is_seen[id])


func _tell(notifier: Node, is_seen: bool) -> void:
	if "enable_node_path" in notifier and notifier.has_node(notifier.enable_node_path):
		var mode: int = PROCESS_MODES[notifier.enable_mode] if is_seen else DISABLED
		notifier.get_node(notifier.enable_node_path).set("process_mode", mode)
	notifier.emit_signal("screen_entered" if is_seen else "screen_exited")


func _is_in_view(node: Node) -> bool:
	var viewport = node.get_viewport()
	if _godot.space.IS_2D:
		var view: Rect2 = viewport.get_visible_rect()
		if viewport == node.get_tree().root and view.size.x < _size.x / 4.0:
			view = view.merge(Rect2((view.size - _size) / 2.0, _size)).merge(Rect2(Vector2(), _size))
		return view.intersects(node.get_global_transform_with_canvas() * node.rect)
	var camera = viewport.get_camera_3d()
	var bounds: AABB = node.global_transform * node.aabb
	for plane in [] if camera == null else camera.get_frustum():
		if plane.distance_to(bounds.position + bounds.size / 2.0) > bounds.size.length() / 2.0:
			return false
	return true


func _on_node_added(node: Node) -> void:
	if _godot.is_a(node, "VisibleOnScreenNotifier3D"):
		_is_seen[node.get_instance_id()] = false
		if node.get_child_count() == 0:
			node.visible = false  # so that in a window the engine does not tell it too, at other times
