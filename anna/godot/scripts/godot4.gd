# All that is spelt differently in Godot 4. godot3.gd has the same functions.

const RAY_REACH = "target_position"

var space = null  # a space_2d.gd makes the names of 3D classes stand for their 2D forms


func make(type):
	return ClassDB.instantiate(space.type_of(type) if space else type)


func is_a(object, type):
	return object.is_class(space.type_of(type) if space else type)


func instantiate(scene):
	return scene.instantiate()


func listen(source, signal_name, target, method):
	source.connect(signal_name, Callable(target, method))


func pose(basis, origin):
	return Transform3D(basis, origin)


func microseconds():
	return Time.get_ticks_usec()


func set_tick_rate(rate):
	Engine.physics_ticks_per_second = rate


func disable_vsync():
	DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)


func set_drawing(enabled):
	RenderingServer.render_loop_enabled = enabled


func status_of(peer):
	peer.poll()
	return peer.get_status()


func encode_json(value):
	return JSON.stringify(value).to_utf8_buffer()


func decode_json(bytes):
	return JSON.parse_string(bytes.get_string_from_utf8())


func encode_floats(values):
	return (PackedFloat32Array(values) if values is Array else values).to_byte_array()


func decode_floats(bytes):
	return bytes.to_float32_array()


func pack_vectors(vectors):
	return PackedVector3Array(vectors)


func space_of(viewport):
	if space and space.IS_2D:
		return viewport.find_world_2d().direct_space_state
	return viewport.find_world_3d().direct_space_state


# This and the next two run for every pilot in every tick. Godot 4 need not look up a typed call by its name.
func move(body: PhysicsBody3D, from: Vector3, motion: Vector3):
	body.set_position(from)
	return body.move_and_collide(motion)


# The height at which a ray node hits something that is level enough, or -INF.
func floor_height(ray: RayCast3D, from: Vector3, least_normal: float) -> float:
	ray.set_position(from)
	ray.force_raycast_update()
	if ray.is_colliding() and ray.get_collision_normal().y >= least_normal:
		return ray.get_collision_point().y
	return -INF


# Appends each ray node's free length, as a share of its reach.
func measure_rays(rays: Array, origins: Array, lengths: Array, feet: Vector3, row: Array) -> void:
	for index in rays.size():
		var ray: RayCast3D = rays[index]
		ray.force_raycast_update()
		if ray.is_colliding():
			var origin: Vector3 = origins[index]
			row.push_back(ray.get_collision_point().distance_to(feet + origin) / lengths[index])
		else:
			row.push_back(1.0)


# Sizes a capsule shape or mesh by its whole height, and returns the turn that stands it upright.
func size_capsule(capsule, radius, height):
	capsule.radius = radius
	capsule.height = max(height, 2 * radius)
	return Basis()


# Its radius, its whole height, and the axis that it lies along.
func measure_capsule(capsule):
	return [capsule.radius, capsule.height, Vector3.AXIS_Y]


func box_size(box):
	return box.size


func is_simulated(collider):
	return collider.can_process() or collider.disable_mode != CollisionObject3D.DISABLE_MODE_REMOVE


func is_loose(body):
	return is_a(body, "RigidBody3D") and not body.freeze


# Whether a body is of a kind that is made to be moved by hand, as lifts and doors are.
func is_animatable(body):
	if is_a(body, "RigidBody3D"):
		return body.freeze and body.freeze_mode == RigidBody3D.FREEZE_MODE_KINEMATIC
	return is_a(body, "AnimatableBody3D")


func physics_server():
	return PhysicsServer3D


# The first thing that a ray hits, on any layer.
func cast_ray(space, from, to):
	return space.intersect_ray(PhysicsRayQueryParameters3D.create(from, to))


# Some of the bodies, on any layer, that are within `reach` of the origin along each axis.
func bodies_within(space, reach, excluded):
	var box = BoxShape3D.new()
	box.size = Vector3.ONE * 2 * reach
	var query = PhysicsShapeQueryParameters3D.new()
	query.shape = box
	query.exclude = Array(excluded, TYPE_RID, "", null)
	return space.intersect_shape(query, 256)


# The item in a grid map's cell, and where it stands in the map.
func grid_cell(grid, cell):
	return [grid.get_cell_item(cell), Transform3D(grid.get_cell_item_basis(cell), grid.map_to_local(cell))]
