# Converts between a 2D game's pixels and anna's coordinates, which are metres in three dimensions.
# A side view stands upright in the plane z = 0, and a top-down level lies on the floor y = 0.

const Rig = preload("rig_2d.gd")

const IS_2D: bool = true

var up: Vector3  # from a body's feet to its head, which is up the screen
var pixels: float  # to a metre
var is_side: bool

var _identity


# `view` has the fields of View in view.py.
func _init(godot: Object, view: Dictionary) -> void:
	is_side = view.name == "side"
	up = Vector3.UP if is_side else Vector3.FORWARD
	pixels = view.pixels
	_identity = godot.pose(Basis(), Vector3())


# Scripts name each class by its 3D form.
func type_of(type: String) -> String:
	return type.replace("3D", "2D")


func is_point(value) -> bool:
	return value is Vector2


func inward(vector: Vector2) -> Vector3:
	return Vector3(vector.x / pixels, 0, 0) - up * (vector.y / pixels)


func outward(vector: Vector3) -> Vector2:
	return Vector2(vector.x, -up.dot(vector)) * pixels


func pose_from(flat: Transform2D):
	var pose = _identity
	var across: Vector3 = inward(flat.x) * pixels
	var down: Vector3 = inward(flat.y) * pixels
	pose.basis = Basis(across, -down, Vector3.BACK) if is_side else Basis(across, Vector3.UP, down)
	pose.origin = inward(flat.origin)
	return pose


func pose_of(node: Node):
	return pose_from(node.global_transform)


func origin_of(node: Node) -> Vector3:
	return inward(node.global_position)


func put(node: Node, at: Vector3) -> void:
	node.global_position = outward(at)


# The yaw that a pilot takes when it is to face `yaw`. From the side that is left or right.
func facing(yaw: float) -> float:
	if is_side:
		return PI / 2.0 if sin(yaw) > 0.0 else -PI / 2.0
	return atan2(sin(yaw), cos(yaw))


# The way that a sprite faces is the game's own matter, so a node counts as facing right and is never turned.
func yaw_of(_node: Node) -> float:
	return -PI / 2.0


func turn(_node: Node, _angle: float) -> void:
	pass


func show(node: Node, feet: Vector3, _yaw: float) -> void:
	put(node, feet)


# Where a ray node that is below no 2D node first hits, or null.
func cast(ray: Node, property: String, from: Vector3, reach: Vector3):
	if not is_side and reach.x == 0.0 and reach.z == 0.0:
		return Vector3(from.x, 0, from.z)  # the floor is everywhere
	ray.position = outward(from)
	ray.set(property, outward(reach))
	ray.force_raycast_update()
	return inward(ray.get_collision_point()) if ray.is_colliding() else null


func is_tiled(node: Node) -> bool:
	return node.is_class("TileMap") or node.is_class("TileMapLayer")


# In Godot 4, a tile map's collision layers are its tile set's.
func layer_of(collider: Node) -> int:
	if "collision_layer" in collider:
		return collider.collision_layer
	var layers: int = 0
	for number in collider.tile_set.get_physics_layers_count() if collider.tile_set else 0:
		layers |= collider.tile_set.get_physics_layer_collision_layer(number)
	return layers


func add_layer(collider: Node, layer: int) -> void:
	if "collision_layer" in collider:
		collider.collision_layer |= layer
	elif collider.tile_set:
		var own: Resource = collider.tile_set.duplicate(true)  # other maps may share it
		for number in own.get_physics_layers_count():
			own.set_physics_layer_collision_layer(number, own.get_physics_layer_collision_layer(number) | layer)
		collider.tile_set = own
