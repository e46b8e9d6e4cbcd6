# A level grid of cells around a node, row by row from the top left in 2D, and from the far left in 3D.
# Each cell gives a 0 or 1 for whether anything is in it, and then one for each of the groups.

const Godot = preload("godot.gd")

const OPTIONS = {
	"columns": 7,
	"rows": 7,
	"cell": null,  # the side of a cell: 32 pixels, or 1 metre
	"height": 1.0,  # in 3D, of the cells, which are centred on the node
	"turns": false,  # whether the grid turns with the node
	"mask": 1,  # the collision layers that it sees
	"areas": false,  # whether it sees areas too
	"groups": [],  # node groups to tell apart
}
const INSET = 0.98  # so that a cell does not touch a tile in the next one
const MOST_IN_A_CELL = 16

var shape: Array

var _origin: Node
var _options: Dictionary
var _cell: float
var _row_query: Object
var _cell_query: Object
var _shapes: Array = []  # Godot 3's queries do not keep their shapes alive
var _empty_row: Array = []


func _init(origin: Node, chosen: Dictionary) -> void:
	var godot = Godot.new()
	_origin = origin
	_options = godot.merged(OPTIONS, chosen)
	_cell = float(_options.cell if _options.cell else (32 if origin is Node2D else 1))
	shape = [_options.columns * _options.rows * (1 + _options.groups.size())]
	_row_query = _query(godot, _options.columns)
	_cell_query = _query(godot, 1)
	for _at in _options.columns * (1 + _options.groups.size()):
		_empty_row.append(0.0)


func read(numbers: Array) -> void:
	var space: Object = _space()
	var pose = _origin.global_transform.orthonormalized()
	if not _options.turns:
		var place = pose.origin
		pose = pose.affine_inverse() * pose
		pose.origin = place
	for row in _options.rows:
		var down: float = row - (_options.rows - 1) / 2.0
		if _found(space, _row_query, pose, Vector2(0, down), 1):
			for column in _options.columns:
				var across: float = column - (_options.columns - 1) / 2.0
				_append(_found(space, _cell_query, pose, Vector2(across, down), MOST_IN_A_CELL), numbers)
		else:
			for zero in _empty_row:
				numbers.append(zero)


func _append(hits: Array, numbers: Array) -> void:
	numbers.append(float(hits.size() > 0))
	for group in _options.groups:
		var is_there: bool = false
		for hit in hits:
			is_there = is_there or (hit.collider is Node and hit.collider.is_in_group(group))
		numbers.append(float(is_there))


func _found(space: Object, query: Object, pose, cells: Vector2, most: int) -> Array:
	var offset: Vector2 = cells * _cell
	pose.origin = pose * (offset if _origin is Node2D else Vector3(offset.x, 0, offset.y))
	query.transform = pose
	return space.intersect_shape(query, most)


func _space() -> Object:
	if _origin is Node2D:
		return _origin.get_world_2d().direct_space_state
	return _origin.call("get_world_3d" if _origin.has_method("get_world_3d") else "get_world").direct_space_state


# Each generation ignores the other's names.
func _query(godot: Object, columns: int) -> Object:
	var flat: bool = _origin is Node2D
	var sides: Vector2 = Vector2(columns - 1 + INSET, INSET) * _cell
	var size = sides if flat else Vector3(sides.x, _options.height, sides.y)
	var box: Object = godot.make("RectangleShape2D" if flat else "BoxShape3D")
	box.set("extents", size / 2)
	box.set("size", size)
	_shapes.append(box)
	var query: Object = godot.make("PhysicsShapeQueryParameters2D" if flat else "PhysicsShapeQueryParameters3D")
	query.set_shape(box)
	query.set("collision_layer", _options.mask)
	query.set("collision_mask", _options.mask)
	query.collide_with_areas = _options.areas
	var body: Node = _origin
	while body != null and not body.has_method("shape_find_owner"):
		body = body.get_parent()
	if body != null:
		query.exclude = [body.get_rid()]
	return query
