@tool
extends Node3D
## Shows layers in the 3D viewports. This node is the plugin's child, so no scene ever holds it.

const _LIFT := Vector3(0, 0.04, 0)  # keeps a layer clear of the floor
const _THICKNESS := 0.06
const _DOT := Vector3(0.12, 0.03, 0.12)
const _CROSS := 0.18
const _RING := 0.8


func show_layers(layers: Array[Dictionary]) -> void:
	for child: Node in get_children():
		child.free()
	for layer: Dictionary in layers:
		if layer["points"]:
			_add_layer(layer, _poses(layer))


func _poses(layer: Dictionary) -> Array[Transform3D]:
	var points: PackedVector3Array = layer["points"]
	var poses: Array[Transform3D] = []
	for at: int in points.size():
		var point := points[at] + _LIFT
		match layer["shape"]:
			"tiles":
				poses.append(Transform3D(Basis.from_scale(Vector3(layer["size"], 1, layer["size"])), point))
			"dots":
				poses.append(Transform3D(Basis.from_scale(_DOT), point))
			"lines":
				if at % 2:
					poses.append(_rod(points[at - 1] + _LIFT, point))
			"crosses":
				for way: Vector3 in [Vector3(_CROSS, 0, _CROSS), Vector3(_CROSS, 0, -_CROSS)]:
					poses.append(_rod(point - way, point + way))
			"rings":
				for axis: Vector3 in [Vector3.UP, Vector3.RIGHT, Vector3.BACK]:
					poses.append(Transform3D(Basis(axis, PI / 2), point))
	return poses


func _rod(from: Vector3, to: Vector3) -> Transform3D:
	var way := to - from
	var turn := Basis.IDENTITY if way.is_zero_approx() else Basis(Quaternion(Vector3.UP, way.normalized()))
	var stretch := Basis.from_scale(Vector3(_THICKNESS, way.length() + _THICKNESS, _THICKNESS))
	return Transform3D(turn * stretch, (from + to) / 2)


func _add_layer(layer: Dictionary, poses: Array[Transform3D]) -> void:
	var material := StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.disable_fog = true
	material.albedo_color = layer["color"]
	material.no_depth_test = layer["shape"] == "rings"  # what was not reached is often behind a wall
	material.render_priority = get_child_count()
	var copies := MultiMesh.new()
	copies.transform_format = MultiMesh.TRANSFORM_3D
	copies.mesh = _mesh(layer["shape"])
	copies.instance_count = poses.size()
	for at: int in poses.size():
		copies.set_instance_transform(at, poses[at])
	var node := MultiMeshInstance3D.new()
	node.multimesh = copies
	node.material_override = material
	node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	add_child(node)


func _mesh(shape: String) -> Mesh:
	if shape == "tiles":
		var tile := PlaneMesh.new()
		tile.size = Vector2.ONE
		return tile
	if shape == "rings":
		var ring := TorusMesh.new()
		ring.inner_radius = _RING - _THICKNESS
		ring.outer_radius = _RING
		ring.rings = 24
		ring.ring_segments = 6
		return ring
	return BoxMesh.new()
