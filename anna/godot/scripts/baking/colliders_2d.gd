# As colliders.gd, for a 2D level. A shape's numbers are its points, and then the places of its copies.

const Colliders = preload("colliders.gd")
const Shapes = preload("shapes_2d.gd")
const Tiles = preload("tiles.gd")

const EVERY_LAYER: int = 0x7FFFFFFF

var _godot: Object
var _level: Object
var _space: Object
var _tile_maps: Dictionary = {}  # by id: its digest and its shapes, since a large map is slow to read
var _ray: RayCast2D = RayCast2D.new()
var _dot: CircleShape2D = CircleShape2D.new()
var _inside: Object


func _init(godot: Object, level: Object) -> void:
	_godot = godot
	_level = level
	_space = godot.space
	_ray.enabled = false
	_ray.collision_mask = EVERY_LAYER
	level.stage.add_child(_ray)
	_dot.radius = 0.1
	_inside = godot.make("PhysicsShapeQueryParameters2D")
	_inside.set_shape(_dot)


func list(with_triggers: bool) -> Array:
	var world: World2D = _level.tree.root.find_world_2d()
	var colliders: Array = []
	for node in _level.descendants(_level.tree.root):
		if not _level.is_collider(node) or node.get_world_2d() != world or node.get("collision_use_parent"):
			continue
		var layer: int = 0 if node is Area2D else _space.layer_of(node)
		var hazard: bool = _level.is_hazard(node)
		if layer != 0 or hazard or (with_triggers and node is Area2D and node.monitoring):
			var parts: Array = _tile_parts(node) if _space.is_tiled(node) else _body_parts(node)
			if parts:
				colliders.append({"node": node, "layer": layer, "hazard": hazard, "parts": parts})
	return colliders


# What a ray hits, as a query gives it. Null if it starts inside a shape, where the engines disagree.
func cast(from: Vector3, to: Vector3):
	_inside.transform = Transform2D(0.0, _space.outward(from))
	if _godot.space_of(_level.tree.root).intersect_shape(_inside, 1):
		return null
	var point = _space.cast(_ray, _godot.RAY_REACH, from, to - from)
	if point == null:
		return {}
	var normal: Vector3 = _space.inward(_ray.get_collision_normal())
	return {"position": point, "normal": normal, "collider": _ray.get_collider(), "rid": null}


func _body_parts(body: Node) -> Array:
	var parts: Array = []
	if not _godot.is_simulated(body):
		return parts
	var maps: Dictionary = {}  # that give this body their shapes
	for part in Shapes.parts_of(body):
		var holder: Object = body.shape_owner_get_owner(part[2])
		if holder is Node and _space.is_tiled(holder):
			maps[holder] = true
			continue
		var outline: Dictionary = Shapes.outline(part[0])
		if outline.kind != "ray":
			var traits: Dictionary = {"one_way": body.is_shape_owner_one_way_collision_enabled(part[2])}
			parts.append([_record(outline, [Vector2()], traits), _space.pose_of(body), _space.pose_from(part[1])])
	for map in maps:
		parts += _tile_parts(map)
	return parts


func _tile_parts(map: Node) -> Array:
	var id: int = map.get_instance_id()
	var digest: int = Tiles.digest_of(map)
	if not _tile_maps.has(id) or _tile_maps[id][0] != digest:
		var shapes: Array = []
		for stamp in Tiles.stamps_of(map, _level.stage):
			if stamp.kind != "ray":
				shapes.append([_record(stamp, stamp.places, stamp.traits), _space.pose_from(stamp.pose)])
		_tile_maps[id] = [digest, shapes]
	var parts: Array = []
	for shape in _tile_maps[id][1]:
		parts.append([shape[0], _space.pose_of(map), shape[1]])
	return parts


func _record(outline: Dictionary, places: Array, traits: Dictionary) -> Dictionary:
	var numbers: Array = []
	for point in outline.points + places:
		numbers.append(_space.inward(point))
	traits["corners"] = outline.points.size()
	var record: Dictionary = Colliders.record(outline.kind, _godot.pack_vectors(numbers), traits)
	record.digest = hash([record.digest, traits.one_way])
	return record
