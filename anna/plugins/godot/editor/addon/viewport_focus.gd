@tool
extends RefCounted
## Selects the node of a finding, and moves the viewport to its place.

const Layers := preload("layers.gd")

const _DISTANCE := 10.0  # metres from the camera
const _PITCH := -0.7  # radians


static func go_to(item: Dictionary, view: String) -> void:
	var selection := EditorInterface.get_selection()
	selection.clear()
	var node := _shown_node(item["node"])
	if node:
		selection.add_node(node)
	EditorInterface.set_main_screen_editor("3D" if view == "3d" else "2D")
	if item["position"]:
		# A viewport that was hidden needs a frame to get its size.
		var move := _move_3d if view == "3d" else _move_2d
		var place := Layers.point(item["position"])
		for frame: int in 2:
			await EditorInterface.get_base_control().get_tree().process_frame
		move.call(place)


## The node at this path, or else the nearest above it that the scene tree shows.
static func _shown_node(path: String) -> Node:
	var root := EditorInterface.get_edited_scene_root()
	while root and path:
		var node := root.get_node_or_null(path)
		if node and node.owner and (node.owner == root or root.is_editable_instance(node.owner)):
			return node
		path = path.left(maxi(path.rfind("/"), 0))
	return null


static func _move_2d(place: Vector3) -> void:
	# The editor offers plugins no way to scroll its 2D view, but the view's own class has one.
	var editor: Node = EditorInterface.get_editor_viewport_2d()
	while editor and not editor.has_method("center_at"):
		editor = editor.get_parent()
	if editor:
		editor.call("center_at", Vector2(place.x, place.y))


static func _move_3d(place: Vector3) -> void:
	var camera := EditorInterface.get_editor_viewport_3d().get_camera_3d()
	var facing := Basis.from_euler(Vector3(_PITCH, camera.global_rotation.y, 0))
	var distance := _DISTANCE
	if camera.projection == Camera3D.PROJECTION_ORTHOGONAL:
		facing = camera.global_basis
		distance = (camera.far - camera.near) / 2
	camera.global_transform = Transform3D(facing, place + facing.z * distance)
