# Lists what a level collides with, in plain values that can be hashed or sent.

const SHAPE_KINDS = {
	"BoxShape3D": "box",
	"SphereShape3D": "sphere",
	"CapsuleShape3D": "capsule",
	"CylinderShape3D": "cylinder",
	"ConvexPolygonShape3D": "convex",
	"ConcavePolygonShape3D": "concave",
	"HeightMapShape3D": "heightmap",
	"WorldBoundaryShape3D": "plane",
}

var _godot
var _level
var _shapes = {}  # by resource, so that a shape which many nodes share is described once


func _init(godot, level):
	_godot = godot
	_level = level


# Each collider that can stop or harm a pilot. A part is a shape, its body's pose and its pose in the body.
# `with_triggers` adds the areas that watch for bodies.
func list(with_triggers = false):
	var space = _godot.space_of(_level.tree.root)  # a viewport may hold a world of its own
	var colliders = []
	for node in _level.descendants(_level.tree.root):
		if not _level.is_collider(node) or _godot.space_of(node.get_viewport()) != space:
			continue
		var layer = 0 if _godot.is_a(node, "Area3D") else node.collision_layer
		var hazard = _level.is_hazard(node)
		var is_trigger = with_triggers and _godot.is_a(node, "Area3D") and node.monitoring
		var parts = _parts_of(node) if layer != 0 or hazard or is_trigger else []
		if parts:
			colliders.append({"node": node, "layer": layer, "hazard": hazard, "parts": parts})
	return colliders


func _parts_of(node):
	if node.is_class("GridMap"):
		return _grid_parts(node)
	if _godot.is_a(node, "CSGShape3D"):
		return _csg_parts(node)
	return _body_parts(node) if _godot.is_simulated(node) else []


func _body_parts(body):
	var parts = []
	for holder in body.get_shape_owners():
		if not body.is_shape_owner_disabled(holder):
			for index in body.shape_owner_get_shape_count(holder):
				var shape = body.shape_owner_get_shape(holder, index)
				_add_part(parts, shape, body.global_transform, body.shape_owner_get_transform(holder))
	return parts


func _grid_parts(grid):
	var parts = []
	if grid.mesh_library == null:
		return parts
	var shapes_of = {}
	for item in grid.mesh_library.get_item_list():
		shapes_of[item] = grid.mesh_library.get_item_shapes(item)  # a shape, its pose, a shape...
	var grid_pose = grid.global_transform
	for cell in grid.get_used_cells():
		var content = _godot.grid_cell(grid, cell)
		var cell_pose = content[1]
		cell_pose.basis = cell_pose.basis.scaled(Vector3.ONE * grid.cell_scale)
		var shapes = shapes_of.get(content[0], [])
		for at in range(0, shapes.size(), 2):
			_add_part(parts, shapes[at], grid_pose, cell_pose * shapes[at + 1])
	return parts


func _csg_parts(csg):
	var meshes = csg.get_meshes()  # a pose and a mesh, or nothing
	if meshes.size() < 2 or meshes[1] == null:
		return []
	var corners = _godot.pack_vectors([])
	for surface in meshes[1].get_surface_count():
		corners.append_array(meshes[1].surface_get_arrays(surface)[Mesh.ARRAY_VERTEX])
	return [[record("csg", corners, {}), csg.global_transform, meshes[0]]]


func _add_part(parts, shape, body_pose, own_pose):
	if shape == null:
		return
	if not _shapes.has(shape):
		_shapes[shape] = _describe(shape)
	if _shapes[shape] != null:
		parts.append([_shapes[shape], body_pose, own_pose])


# Null for a shape that is no surface, such as a separation ray.
func _describe(shape):
	for type in SHAPE_KINDS:
		if _godot.is_a(shape, type):
			var traits = {"margin": shape.margin, "backfaces": shape.get("backface_collision") == true}
			return record(SHAPE_KINDS[type], _numbers_of(shape, SHAPE_KINDS[type]), traits)
	return null


func _numbers_of(shape, kind):
	match kind:
		"box":
			return _godot.pack_vectors([_godot.box_size(shape)])
		"sphere":
			return [shape.radius]
		"capsule":
			return _godot.measure_capsule(shape)
		"cylinder":
			return [shape.radius, shape.height]
		"convex":
			return shape.points
		"concave":
			return shape.get_faces()
		"heightmap":
			return [shape.map_width, shape.map_depth] + Array(shape.map_data)
	return [shape.plane.x, shape.plane.y, shape.plane.z, shape.plane.d]


static func record(kind, numbers, traits):
	return {"kind": kind, "numbers": numbers, "traits": traits, "digest": hash([kind, numbers]), "index": -1}
