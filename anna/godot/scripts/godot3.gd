# All that is spelt differently in Godot 3. godot4.gd has the same functions, and classes go by its names.

const RAY_REACH = "cast_to"
const RENAMED = {
	"Node3D": "Spatial",
	"CharacterBody3D": "KinematicBody",
	"StandardMaterial3D": "SpatialMaterial",
	"WorldBoundaryShape3D": "PlaneShape",
	"CharacterBody2D": "KinematicBody2D",
	"PhysicsShapeQueryParameters2D": "Physics2DShapeQueryParameters",
}
const Z_TO_Y = Basis(Vector3(1, 0, 0), Vector3(0, 0, -1), Vector3(0, 1, 0))
const VARIANT_HEADER_BYTES = 8  # a packed array is serialised as its type, its length and its items

var space = null  # a space_2d.gd makes the names of 3D classes stand for their 2D forms

var _buffer = StreamPeerBuffer.new()
var _orientations = {}


func make(type):
	return ClassDB.instance(_own_name(type))


func is_a(object, type):
	return object.is_class(_own_name(type))


func instantiate(scene):
	return scene.instance()


func listen(source, signal_name, target, method):
	source.connect(signal_name, target, method)


func pose(basis, origin):
	return Transform(basis, origin)


func microseconds():
	return OS.get_ticks_usec()


func set_tick_rate(rate):
	Engine.iterations_per_second = rate


func disable_vsync():
	OS.vsync_enabled = false


func set_drawing(enabled):
	VisualServer.set("render_loop_enabled", enabled)


func status_of(peer):
	return peer.get_status()


func encode_json(value):
	return to_json(value).to_utf8()


func decode_json(bytes):
	return parse_json(bytes.get_string_from_utf8())


func encode_floats(values):
	if values.size() == 0:
		return PoolByteArray()
	return var2bytes(PoolRealArray(values) if values is Array else values).subarray(VARIANT_HEADER_BYTES, -1)


func decode_floats(bytes):
	_buffer.clear()
	_buffer.put_u32(TYPE_REAL_ARRAY)
	_buffer.put_u32(bytes.size() / 4)
	_buffer.put_data(bytes)
	return Array(bytes2var(_buffer.data_array))


func pack_vectors(vectors):
	return PoolVector3Array(vectors)


func space_of(viewport):
	if space and space.IS_2D:
		return viewport.find_world_2d().direct_space_state
	return viewport.find_world().direct_space_state


func move(body, from, motion):
	body.set_translation(from)
	return body.move_and_collide(motion, false)  # rigid bodies stop it, as in Godot 4


# The height at which a ray node hits something that is level enough, or -INF.
func floor_height(ray, from, least_normal):
	ray.set_translation(from)
	ray.force_raycast_update()
	if ray.is_colliding() and ray.get_collision_normal().y >= least_normal:
		return ray.get_collision_point().y
	return -INF


# Appends each ray node's free length, as a share of its reach.
func measure_rays(rays, origins, lengths, feet, row):
	for index in rays.size():
		var ray = rays[index]
		ray.force_raycast_update()
		if ray.is_colliding():
			row.push_back(ray.get_collision_point().distance_to(feet + origins[index]) / lengths[index])
		else:
			row.push_back(1.0)


# Sizes a capsule shape or mesh by its whole height, and returns the turn that stands it upright.
func size_capsule(capsule, radius, height):
	capsule.radius = radius
	capsule.set("mid_height" if capsule is Mesh else "height", max(height - 2 * radius, 0.001))
	return Z_TO_Y


# Its radius, its whole height, and the axis that it lies along.
func measure_capsule(capsule):
	return [capsule.radius, capsule.height + 2 * capsule.radius, Vector3.AXIS_Z]


func box_size(box):
	return 2 * box.extents


func is_simulated(_collider):
	return true


func is_loose(body):
	return is_a(body, "RigidBody3D") and body.mode in [RigidBody.MODE_RIGID, RigidBody.MODE_CHARACTER]


# Whether a body is of a kind that is made to be moved by hand, as lifts and doors are.
func is_animatable(body):
	if is_a(body, "RigidBody3D"):
		return body.mode == RigidBody.MODE_KINEMATIC
	return is_a(body, "CharacterBody3D") and body.get("motion/sync_to_physics") == true


func physics_server():
	return PhysicsServer


# The first thing that a ray hits, on any layer.
func cast_ray(space, from, to):
	return space.intersect_ray(from, to, [], 0xFFFFFFFF)


# Some of the bodies, on any layer, that are within `reach` of the origin along each axis.
func bodies_within(space, reach, excluded):
	var box = BoxShape.new()
	box.extents = Vector3.ONE * reach
	var query = PhysicsShapeQueryParameters.new()
	query.set_shape(box)
	query.collision_mask = 0xFFFFFFFF
	query.exclude = excluded
	return space.intersect_shape(query, 256)


# The item in a grid map's cell, and where it stands in the map.
func grid_cell(grid, cell):
	if _orientations.empty():
		for turns in 64:
			var basis = Basis(Vector3(turns % 4, turns / 4 % 4, turns / 16) * PI / 2)
			_orientations[basis.get_orthogonal_index()] = basis
	var turn = _orientations[grid.get_cell_item_orientation(cell.x, cell.y, cell.z)]
	var origin = grid.map_to_world(cell.x, cell.y, cell.z)
	return [grid.get_cell_item(cell.x, cell.y, cell.z), Transform(turn, origin)]


func _own_name(type):
	if space:
		type = space.type_of(type)
	return RENAMED.get(type, type.trim_suffix("3D"))
