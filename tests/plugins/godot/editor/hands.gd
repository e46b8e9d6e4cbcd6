@tool
extends EditorPlugin
## Works the editor for a test: each line of standard input calls one of these methods, and gets an answer.

const _PATIENCE_MSEC := 240_000

var _asked_at := 0


func _ready() -> void:
	while EditorInterface.get_resource_filesystem().is_scanning():
		await _frames()
	await _frames()
	while true:
		var request: Array = JSON.parse_string(OS.read_string_from_stdin(4096))
		if request[0] == "quit":
			break
		_asked_at = Time.get_ticks_msec()
		var answer: Variant = await callv(request[0], request.slice(1))
		await _frames()
		print("ANSWER ", JSON.stringify(answer))
	get_tree().quit()


func enable(is_on: bool) -> bool:
	EditorInterface.set_plugin_enabled("anna_editor", is_on)
	await _frames()
	return _dock() != null


func open(scene: String) -> void:
	EditorInterface.open_scene_from_path(scene)
	await _frames()
	get_tree().root.size = Vector2i(1280, 800)
	_dock().call("come_to_front")


## Waits until the dock shows this text, and returns all that it shows.
func see(wanted: String) -> String:
	while wanted not in texts():
		await _frames()
	return texts()


func texts() -> String:
	var lines := PackedStringArray()
	for node: Control in _dock().find_children("*", "Control", true, false):
		if node is Tree and node.is_visible_in_tree():
			lines.append_array(_rows().map(func(row: TreeItem) -> String: return row.get_text(0)))
		elif node.is_visible_in_tree() and "text" in node:
			lines.append(node.get_parsed_text() if node is RichTextLabel else node.get("text"))
	return "\n".join(lines)


## Waits until a button with this text can be pressed, and presses it.
func press(text: String) -> void:
	while true:
		for button: Button in _dock().find_children("*", "Button", true, false):
			if button.text == text and button.is_visible_in_tree() and not button.disabled:
				button.button_pressed = button.toggle_mode and not button.button_pressed
				button.pressed.emit()
				return
		await _frames()


func choose(text: String) -> void:
	for row: TreeItem in _rows():
		if text in row.get_text(0):
			row.select(0)
			break
	await _frames()


func dismiss_dialog() -> String:
	var dialog: AcceptDialog = _dock().find_children("*", "ConfirmationDialog", true, false)[0]
	var text := dialog.dialog_text if dialog.visible else ""
	dialog.hide()
	return text


func selection() -> Array:
	var root := EditorInterface.get_edited_scene_root()
	return EditorInterface.get_selection().get_selected_nodes().map(root.get_path_to)


## How far from the viewport's middle a point of the level is drawn, in pixels.
func off_centre(point: Array) -> float:
	if point.size() == 2:
		var flat := EditorInterface.get_editor_viewport_2d()
		return (flat.global_canvas_transform * Vector2(point[0], point[1])).distance_to(flat.size / 2.0)
	var deep := EditorInterface.get_editor_viewport_3d()
	var place := Vector3(point[0], point[1], point[2])
	if deep.get_camera_3d().is_position_behind(place):
		return 1e9
	return deep.get_camera_3d().unproject_position(place).distance_to(deep.size / 2.0)


func overlay_meshes() -> int:
	return get_parent().find_children("*", "MultiMeshInstance3D", true, false).size()


## The scene as it would be saved now.
func scene_text() -> String:
	var packed := PackedScene.new()
	packed.pack(EditorInterface.get_edited_scene_root())
	ResourceSaver.save(packed, "user://packed.tscn")
	return FileAccess.get_file_as_string("user://packed.tscn")


func undo() -> void:
	var history := get_undo_redo()
	history.get_history_undo_redo(history.get_object_history_id(EditorInterface.get_edited_scene_root())).undo()


func _dock() -> Control:
	var found := EditorInterface.get_base_control().find_children("anna", "ScrollContainer", true, false)
	return found[0] if found else null


func _rows() -> Array[TreeItem]:
	var rows: Array[TreeItem] = []
	var tree: Tree = _dock().find_children("*", "Tree", true, false)[0]
	var row := tree.get_root().get_next_in_tree()
	while row:
		rows.append(row)
		row = row.get_next_in_tree()
	return rows


func _frames() -> void:
	for frame: int in 4:
		await get_tree().process_frame
	if Time.get_ticks_msec() > _asked_at + _PATIENCE_MSEC:
		print("STUCK ", JSON.stringify(texts()))
