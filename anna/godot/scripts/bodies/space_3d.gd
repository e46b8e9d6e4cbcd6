# A 3D game's coordinates, which are anna's own. space_2d.gd has the same members.

const Rig = preload("rig.gd")

const IS_2D: bool = false

var up: Vector3 = Vector3.UP  # from a body's feet to its head
var pixels: float = 1.0


func _init(_godot: Object, _view: Dictionary) -> void:
	pass


func type_of(type: String) -> String:
	return type


func is_point(value) -> bool:
	return value is Vector3


func inward(vector: Vector3) -> Vector3:
	return vector


func outward(vector: Vector3) -> Vector3:
	return vector


func pose_of(node: Node):
	return node.global_transform


func origin_of(node: Node) -> Vector3:
	return node.global_transform.origin


func put(node: Node, at: Vector3) -> void:
	node.global_transform.origin = at


# In radians to the left of -Z, by its right-hand axis.
func yaw_of(node: Node) -> float:
	var right: Vector3 = node.global_transform.basis.x
	return atan2(-right.z, right.x)


# Turns a body by `angle` radians to the left.
func turn(node: Node, angle: float) -> void:
	node.global_transform.basis = node.global_transform.basis.rotated(Vector3.UP, angle)


# Stands a navigator's node at `feet`.
func show(node: Node, feet: Vector3, yaw: float) -> void:
	var own_scale: Vector3 = node.scale
	var pose = node.global_transform
	pose.basis = Basis(Vector3.UP, yaw)
	pose.origin = feet
	node.global_transform = pose
	node.scale = own_scale


# Where a ray node that is below no 3D node first hits, or null.
func cast(ray: Node, property: String, from: Vector3, reach: Vector3):
	ray.transform.origin = from
	ray.set(property, reach)
	ray.force_raycast_update()
	return ray.get_collision_point() if ray.is_colliding() else null


func is_tiled(node: Node) -> bool:
	return node.is_class("GridMap")


func layer_of(collider: Node) -> int:
	return collider.collision_layer


func add_layer(collider: Node, layer: int) -> void:
	collider.collision_layer |= layer
