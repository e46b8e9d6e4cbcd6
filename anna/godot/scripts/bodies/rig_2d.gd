# As rig.gd, for a 2D level.

const Actors = preload("actors.gd")
const Legs = preload("legs_2d.gd")

const PARKING: Vector2 = Vector2(0, 500000)
const HAZARD_MARGIN: float = 0.05  # metres, so that a solid hazard counts
const BEVEL: float = 0.586  # of a top-down pilot's smaller half, which makes a square a regular octagon

var mover: Node  # its origin is the feet
var legs: Legs
var space: Object
var has_hazards: bool = false
var actors: Actors
var kill_zones: Array

var _state: Object
var _mask: int
var _ray: RayCast2D
var _ray_reach: String
var _rays: Array = []  # each its origin and its reach when it faces up the screen or right, in pixels
var _hazard_query: Object
var _hazard_shape: Shape2D


func _init(godot: Object, parent: Node, body: Dictionary) -> void:
	space = godot.space
	_state = godot.space_of(parent.get_viewport())
	_mask = int(body.collision_mask)
	actors = Actors.new(space, parent, body)
	kill_zones = body.get("actors", {}).get("kill_zones", [])

	var holder: CollisionShape2D = CollisionShape2D.new()
	holder.shape = _shape_of(body, 0.0)
	mover = godot.make("CharacterBody2D")
	mover.collision_layer = 0
	mover.collision_mask = _mask
	mover.add_child(holder)
	park()
	parent.add_child(mover)
	legs = Legs.new(space, mover, body)

	_ray = RayCast2D.new()
	_ray.enabled = false  # cast on demand only
	_ray.collision_mask = _mask
	_ray_reach = godot.RAY_REACH
	parent.add_child(_ray)
	for ray in body.rays:
		var reach: Vector2 = Vector2(-ray[3], -ray[2]) if space.is_side else Vector2(ray[1], ray[3])
		_rays.append([space.outward(Vector3.UP * ray[0]), reach * space.pixels])

	_hazard_shape = _shape_of(body, HAZARD_MARGIN)
	_hazard_query = godot.make("PhysicsShapeQueryParameters2D")
	_hazard_query.set_shape(_hazard_shape)
	_hazard_query.collide_with_areas = true


func watch_hazards(layer: int) -> void:
	has_hazards = true
	_hazard_query.set("collision_mask" if "collision_mask" in _hazard_query else "collision_layer", layer)
	mover.collision_mask = _mask & ~layer
	_ray.collision_mask = _mask & ~layer


func look(feet: Vector3, yaw: float, row: Array) -> void:
	var at: Vector2 = space.outward(feet)
	var turn: Transform2D = Transform2D(-yaw, Vector2())
	if space.is_side:
		turn = Transform2D(Vector2(-sin(yaw), 0), Vector2(0, 1), Vector2())
	for ray in _rays:
		var from: Vector2 = at + ray[0]
		_ray.set_position(from)
		_ray.set(_ray_reach, turn * ray[1])
		_ray.force_raycast_update()
		if _ray.is_colliding():
			row.append(_ray.get_collision_point().distance_to(from) / ray[1].length())
		else:
			row.append(1.0)
	actors.sense(row)


func touches_hazard(feet: Vector3) -> bool:
	_hazard_query.transform = Transform2D(0.0, space.outward(feet))
	return _state.intersect_shape(_hazard_query, 1).size() > 0


# Whether a floor lies at most `gap` metres under the feet.
func is_over_floor(feet: Vector3, gap: float) -> bool:
	if not space.is_side:
		return true
	mover.position = space.outward(feet + Vector3.UP * gap)
	var is_near: bool = legs.is_floor(legs.move(Vector2(0, 2.0 * gap * space.pixels)))
	park()
	return is_near


func park() -> void:
	mover.position = PARKING


func _shape_of(body: Dictionary, margin: float) -> Shape2D:
	var half: Vector2 = Vector2(body.radius, body.height / 2.0) * space.pixels
	var middle: Vector2 = Vector2(0, -half.y) if space.is_side else Vector2()
	var bevel: float = 0.0 if space.is_side else BEVEL * min(half.x, half.y)
	half += Vector2.ONE * margin * space.pixels
	var corners: Array = []
	for signs in [Vector2(1, 1), Vector2(1, -1), Vector2(-1, -1), Vector2(-1, 1)]:
		corners.append(middle + signs * (half - Vector2(bevel, 0)))
		if bevel > 0.0:
			corners.append(middle + signs * (half - Vector2(0, bevel)))
	var shape: ConvexPolygonShape2D = ConvexPolygonShape2D.new()
	shape.set_point_cloud(corners)
	return shape
