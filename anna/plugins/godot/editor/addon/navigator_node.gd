@tool
extends RefCounted
## Puts an exported navigator into the open scene, as one step of its history.

const Layers := preload("layers.gd")

const _COLOR := Color(1.0, 0.55, 0.1)


## `inspection` is what `anna inspect` printed for the scene.
static func add(script: Script, inspection: Dictionary) -> void:
	var root := EditorInterface.get_edited_scene_root()
	var is_3d: bool = inspection["view"] == "3d"
	var height: float = inspection["height"]
	var radius: float = inspection["radius"]
	var look: Node = _capsule(height, radius) if is_3d else _box(height, radius, inspection["view"] == "side")
	look.name = "Look"
	var node: Node = ClassDB.instantiate(script.get_instance_base_type())
	node.name = "Navigator"
	node.set_script(script)
	node.add_child(look)
	if inspection["player"] and root.has_node(inspection["player"]):
		node.set("target_path", NodePath("../" + inspection["player"]))
	var start := Layers.point(inspection["start"]) if inspection["start"] else Vector3.ZERO

	var history := EditorInterface.get_editor_undo_redo()
	history.create_action("Add navigator", UndoRedo.MERGE_DISABLE, root)
	history.add_do_method(root, "add_child", node, true)
	history.add_do_method(node, "set_owner", root)
	history.add_do_method(look, "set_owner", root)
	if is_3d:
		history.add_do_property(node, "global_position", start)
	else:
		history.add_do_property(node, "global_position", Vector2(start.x, start.y))
	history.add_do_reference(node)
	history.add_undo_method(root, "remove_child", node)
	history.commit_action()
	EditorInterface.get_selection().clear()
	EditorInterface.get_selection().add_node(node)


static func _capsule(height: float, radius: float) -> MeshInstance3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = _COLOR
	var mesh := CapsuleMesh.new()
	mesh.radius = radius
	mesh.height = height
	mesh.material = material
	var look := MeshInstance3D.new()
	look.mesh = mesh
	look.position.y = height / 2
	return look


## A navigator's origin is its feet, or its middle when it is seen from above.
static func _box(height: float, radius: float, is_side: bool) -> Polygon2D:
	var top := -height if is_side else -height / 2
	var look := Polygon2D.new()
	look.color = _COLOR
	look.polygon = [
		Vector2(-radius, top),
		Vector2(radius, top),
		Vector2(radius, top + height),
		Vector2(-radius, top + height),
	]
	return look
