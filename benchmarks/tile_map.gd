# A platformer of WIDTH by HEIGHT tiles, which games_2d.py defines: a winding gallery every 12 rows.

const TILE: int = 16
const STOREY: int = 12


func _ready() -> void:
	var map: TileMapLayer = TileMapLayer.new()
	map.tile_set = _tile_set()
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = 1
	for top in range(0, HEIGHT, STOREY):
		var ground: int = 9
		var shaft: int = 0  # tiles of it that are still to come
		for x in WIDTH:
			if x % 4 == 0:
				ground = clampi(ground + random.randi_range(-1, 1), 7, 10)
				shaft = 3 if random.randf() < 0.06 and top + 2 * STOREY <= HEIGHT else 0
			for y in range(top, mini(top + STOREY, HEIGHT)):
				var is_wall: bool = x == 0 or x == WIDTH - 1 or y == 0 or y == HEIGHT - 1
				var is_shelf: bool = y - top == ground - 3 and x % 16 in [5, 6, 7]
				if is_wall or is_shelf or (y - top >= ground and shaft <= 0):
					map.set_cell(Vector2i(x, y), 0, Vector2i())
			shaft -= 1
	add_child(map)


func _tile_set() -> TileSet:
	var tiles: TileSet = TileSet.new()
	tiles.add_physics_layer()
	var atlas: TileSetAtlasSource = TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(TILE, TILE, false, Image.FORMAT_L8))
	tiles.add_source(atlas, 0)
	atlas.create_tile(Vector2i())
	var data: TileData = atlas.get_tile_data(Vector2i(), 0)
	data.add_collision_polygon(0)
	data.set_collision_polygon_points(0, 0, [Vector2(-8, -8), Vector2(8, -8), Vector2(8, 8), Vector2(-8, 8)])
	return tiles
