# The proving ground: a floor that stays below the player, and one block for a step or a ramp.

const FLOOR_SIZE: Vector3 = Vector3(100, 2, 100)  # Bullet loses accuracy on much larger boxes
const LEASH: float = 30.0  # metres that the player may be from the floor's middle

var layers: int = 0x7FFFFFFF  # those that stop the player, so that areas do not take a box for it

var _godot: Object
var _stage: Node
var _floor: Node = null
var _block: Node = null


func _init(godot: Object, stage: Node) -> void:
	_godot = godot
	_stage = stage


# Null removes it.
func set_floor(height) -> void:
	if _floor != null:
		_floor.free()
	_floor = null
	if height != null:
		_floor = _add_box(FLOOR_SIZE, Basis(), Vector3.UP * (height - FLOOR_SIZE.y / 2))


# `block` has the fields of Block in session.py. Null removes it.
func set_block(block) -> void:
	if _block != null:
		_block.free()
	_block = null
	if block != null:
		var turn: Basis = Basis(Vector3.UP, block.yaw) * Basis(Vector3.RIGHT, block.pitch)
		var size: Vector3 = Vector3(block.size[0], block.size[1], block.size[2])
		var edge: Vector3 = Vector3(block.edge[0], block.edge[1], block.edge[2])
		_block = _add_box(size, turn, edge - turn * Vector3(0, size.y, size.z) / 2)


func keep_below(at: Vector3) -> void:
	if _floor != null:
		var before: Vector3 = _godot.space.origin_of(_floor)
		var middle: Vector3 = Vector3(at.x, before.y, at.z)
		if middle.distance_to(before) > LEASH:
			_godot.space.put(_floor, middle)


func _add_box(size: Vector3, turn: Basis, middle: Vector3) -> Node:
	var collider: Node = _godot.make("CollisionShape3D")
	var box: Node = _godot.make("StaticBody3D")
	box.collision_layer = layers
	if _godot.space.IS_2D:
		collider.shape = _outline_of(size, turn)
		box.position = _godot.space.outward(middle)
	else:
		collider.shape = _godot.make("BoxShape3D")
		collider.shape.set("size", size)  # each generation has one of these
		collider.shape.set("extents", size / 2)
		box.transform = _godot.pose(turn, middle)
	box.add_child(collider)
	_stage.add_child(box)
	return box


# A box as a 2D level shows it.
func _outline_of(size: Vector3, turn: Basis) -> Shape2D:
	var corners: Array = []
	for number in 8:
		var corner: Vector2 = _godot.space.outward(turn * AABB(-size / 2, size).get_endpoint(number))
		corners.append(corner.snapped(Vector2(0.01, 0.01)))
	var shape: ConvexPolygonShape2D = ConvexPolygonShape2D.new()
	shape.set_point_cloud(corners)
	return shape
