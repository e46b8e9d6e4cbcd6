# Reads a tile map's collision as "stamps": each distinct shape once, with the places where it is repeated.
# A stamp has a "kind" and "points" as in shapes_2d.gd, a "pose", its "places", and "traits" as in shapes.py.

const Shapes = preload("shapes_2d.gd")

const FLIP_H: int = 1 << 12  # in a Godot 4 cell's alternative
const FLIP_V: int = 1 << 13
const TRANSPOSE: int = 1 << 14
const ISOMETRIC: int = 1  # as a mode in Godot 3, and as a tile shape in Godot 4
const SETTINGS: Array = [
	"tile_set",
	"mode",
	"cell_size",
	"cell_custom_transform",
	"cell_half_offset",
	"cell_tile_origin",
	"compatibility_mode",
	"centered_textures",
]


# It changes whenever a cell does.
static func digest_of(map: Node) -> int:
	var facts: Array = []
	for property in ["tile_data", "tile_map_data", "enabled", "collision_enabled"]:
		facts.append(map.get(property))
	for layer in map.get_layers_count() if map.has_method("get_layers_count") else 0:
		facts.append([map.get("layer_%d/tile_data" % layer), map.is_layer_enabled(layer)])
	return hash(facts)


# `stage` is a node in the tree, which may be given children for a moment.
static func stamps_of(map: Node, stage: Node) -> Array:
	if map.tile_set == null or map.get("enabled") == false or map.get("collision_enabled") == false:
		return []
	if Engine.get_version_info().major == 3:
		return _stamps_in_godot_3(map, stage)
	if map.is_class("TileMapLayer"):
		return _stamps_of_layer(map, [])
	var stamps: Array = []
	for layer in map.get_layers_count():
		if map.is_layer_enabled(layer):
			stamps += _stamps_of_layer(map, [layer])
	return stamps


# `layer` holds the argument that a TileMap takes before those of a TileMapLayer.
static func _stamps_of_layer(map: Node, layer: Array) -> Array:
	var places: Dictionary = {}  # by the tile's data, and how it is flipped
	for cell in map.callv("get_used_cells", layer):
		var data = map.callv("get_cell_tile_data", layer + [cell])
		if data != null:
			var key: Array = [data, map.callv("get_cell_alternative_tile", layer + [cell])]
			if not places.has(key):
				places[key] = []
			places[key].append(map.map_to_local(cell))

	var stamps: Array = []
	var tile_set = map.tile_set
	for key in places:
		for physics in tile_set.get_physics_layers_count():
			for number in key[0].get_collision_polygons_count(physics):
				var traits: Dictionary = {
					"layer": tile_set.get_physics_layer_collision_layer(physics),
					"one_way": key[0].is_collision_polygon_one_way(physics, number),
					"is_belt": key[0].get_constant_linear_velocity(physics) != Vector2(),
					"tile": tile_set.tile_size.y,
					"is_isometric": tile_set.tile_shape == ISOMETRIC,
				}
				var points: Array = _flipped(key[0].get_collision_polygon_points(physics, number), key[1])
				stamps.append(_stamp({"kind": "polygon", "points": points}, Transform2D(), places[key], traits))
	return stamps


static func _flipped(points, alternative: int) -> Array:
	var signs: Vector2 = Vector2(-1 if alternative & FLIP_H else 1, -1 if alternative & FLIP_V else 1)
	var flipped: Array = []
	for point in points:
		flipped.append(signs * (Vector2(point.y, point.x) if alternative & TRANSPOSE else point))
	return flipped


static func _stamps_in_godot_3(map: Node, stage: Node) -> Array:
	var places: Dictionary = {}  # by the arguments that set such a cell
	for cell in map.get_used_cells():
		var key: Array = [map.get_cellv(cell)]
		for getter in ["is_cell_x_flipped", "is_cell_y_flipped", "is_cell_transposed", "get_cell_autotile_coord"]:
			key.append(map.call(getter, cell.x, cell.y))
		if not places.has(key):
			places[key] = []
		places[key].append(map.map_to_world(cell))

	var stamps: Array = []
	var tiles: Array = map.tile_set.get_tiles_ids()
	for key in places:
		for part in _parts_of_cell(map, key, stage) if key[0] in tiles else []:
			var traits: Dictionary = {
				"one_way": _is_one_way(part[0], map.tile_set.tile_get_shapes(key[0])),
				"tile": map.cell_size.y,
				"is_isometric": map.mode == ISOMETRIC,
			}
			stamps.append(_stamp(Shapes.outline(part[0]), part[1], places[key], traits))
	return stamps


# Where a flipped tile's shapes go depends on many settings, so the engine places one cell to show it.
static func _parts_of_cell(map: Node, cell: Array, stage: Node) -> Array:
	var body: StaticBody2D = StaticBody2D.new()
	var sample: Node = ClassDB.call("instance", "TileMap")
	for setting in SETTINGS:
		sample.set(setting, map.get(setting))
	sample.collision_use_parent = true
	body.add_child(sample)
	stage.add_child(body)
	sample.callv("set_cell", [0, 0] + cell)
	sample.update_dirty_quadrants()
	var server: Object = Engine.get_singleton("Physics2DServer")
	var parts: Array = Shapes.parts_of(body)
	for index in parts.size():
		parts[index][1] = server.body_get_shape_transform(body.get_rid(), index)
	body.free()
	return parts


static func _is_one_way(shape: Shape2D, listed: Array) -> bool:
	for entry in listed:
		if entry.one_way and entry.shape != null:
			var pieces: Array = entry.shape.get_meta("decomposed") if entry.shape.has_meta("decomposed") else []
			if shape == entry.shape or shape in pieces:
				return true
	return false


static func _stamp(outline: Dictionary, pose: Transform2D, places: Array, traits: Dictionary) -> Dictionary:
	return {"kind": outline.kind, "points": outline.points, "pose": pose, "places": places, "traits": traits}
