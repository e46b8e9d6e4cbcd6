# Follows where the level's own player is, and whether it stands.

const Players = preload("../players.gd")

const GROUND_GAP: float = 0.12  # metres
const SUDDEN: float = 1.5  # metres by which a tick's way must exceed twice the last to be a teleport
const STILL_TICKS: int = 6

var at: Vector3 = Vector3()
var height: float = 1.0
var radius: float = 0.5
var fall_speed: float = 0.0
var grounded: bool = false
var is_present: bool = false

var _godot: Object
var _level: Object
var _ray: Node
var _body_id: int = 0
var _offset: Vector3  # from the body's origin to its feet
var _stride: float = INF
var _level_ticks: int = 0


func _init(godot: Object, level: Object) -> void:
	_godot = godot
	_level = level
	_ray = godot.make("RayCast3D")
	_ray.enabled = false  # cast on demand only
	level.stage.add_child(_ray)


func forget() -> void:
	_body_id = 0
	_stride = INF
	at = Vector3()


# Call it once a tick. True if the game has put the player somewhere else, or has replaced it.
func feel(dt: float) -> bool:
	var body = _level.body
	is_present = is_instance_valid(body) and body.is_inside_tree() and _level.successor() == null
	if not is_present:
		grounded = false
		return false
	var is_replaced: bool = _body_id != 0 and body.get_instance_id() != _body_id
	if body.get_instance_id() != _body_id:
		_take(body)
	var now: Vector3 = _godot.space.origin_of(body) + _offset
	var stride: float = now.distance_to(at)
	var is_moved: bool = is_replaced or stride > SUDDEN + 2.0 * _stride
	fall_speed = 0.0 if is_moved or _stride == INF else (at.y - now.y) / dt
	_stride = 0.0 if is_moved or _stride == INF else stride
	at = now
	_level_ticks = _level_ticks + 1 if abs(fall_speed) < 0.02 else 0
	grounded = _stands(body)
	return is_moved


# Where a line first meets something that stops the player, or null.
func cast(from: Vector3, reach: Vector3):
	return _godot.space.cast(_ray, _godot.RAY_REACH, from, reach)


# Whether the player is within `reach` of a node, with nothing but that node between them.
func is_near(node: Node, reach: float) -> bool:
	var point: Vector3 = _godot.space.origin_of(node)
	var nearest: Vector3 = Vector3(at.x, clamp(point.y, at.y, at.y + height), at.z)
	if not is_present or nearest.distance_to(point) > reach:
		return false
	var middle: Vector3 = at + Vector3.UP * height / 2.0
	var way: Vector3 = point - middle
	if _godot.space.IS_2D and not _godot.space.is_side:
		way.y = 0.0
	if way.length() < radius or cast(middle, way * 0.9) == null:
		return true
	var hit = _ray.get_collider()
	while hit is Node and hit != node:
		hit = hit.get_parent()
	return hit is Node


func _take(body: Node) -> void:
	_body_id = body.get_instance_id()
	var shape: Dictionary = _level.player
	_offset = Vector3(shape.feet[0], shape.feet[1], shape.feet[2]) - _level.player_origin
	height = shape.height
	radius = shape.radius
	_ray.collision_mask = body.collision_mask
	_ray.clear_exceptions()
	_ray.add_exception(body)


func _stands(body: Node) -> bool:
	if _godot.space.IS_2D and not _godot.space.is_side:
		return true
	if _level_ticks >= STILL_TICKS or (body.has_method("is_on_floor") and body.is_on_floor()):
		return true
	var lift: Vector3 = Vector3.UP * height / 4.0
	return fall_speed > -1.5 and cast(at + lift, Vector3.DOWN * GROUND_GAP - lift) != null
