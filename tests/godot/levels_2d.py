"""Throwaway 2D projects, written for either generation from one description. Lengths are in pixels."""

from textwrap import dedent

import numpy as np

from anna.godot.project import find_project
from anna.nav.levels.outlines import edges_of
from tests.godot.levels import Sketch, _section

_SLIDE = {
    3: "motion = move_and_slide(motion, Vector2.UP)",
    4: "velocity = motion; move_and_slide(); motion = velocity",
}
# It runs 8 times its size in a second and jumps 3 times its size, and once more in the air.
RUNNER = """
var size = {size}
var motion = Vector2()
var has_air_jump = false
func _physics_process(delta):
	var wish = Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left")
	motion.x = move_toward(motion.x, wish * 8.0 * size, 40.0 * size * delta)
	has_air_jump = has_air_jump or is_on_floor()
	if Input.is_action_just_pressed("ui_accept") and has_air_jump:
		has_air_jump = is_on_floor()
		motion.y = -sqrt(2.0 * 40.0 * 3.0) * size
	if Input.is_action_just_released("ui_accept") and motion.y < 0.0:
		motion.y *= 0.5
	motion.y += 40.0 * size * delta
	{slide}
"""
ROAMER = """
var size = {size}
var motion = Vector2()
func _physics_process(_delta):
	motion.x = Input.get_action_strength("ui_right") - Input.get_action_strength("ui_left")
	motion.y = Input.get_action_strength("ui_down") - Input.get_action_strength("ui_up")
	motion = motion.normalized() * 6.0 * size
	{slide}
"""
SHUTTLE = """
var ticks = 0
func _physics_process(_delta):
	ticks += 1
	position = Vector2{start} + Vector2{way} * (1.0 - cos(TAU * ticks / 60.0 / {seconds})) / 2.0
"""
# Fills a tile map with whole tiles (0), ramps that rise to the right (1) and one-way tops (2).
_TILES = {
    3: """
func tiles(size, layer_of_ramps = 1):
	var map = TileMap.new()
	map.name = "Tiles"
	map.cell_size = Vector2(size, size)
	map.tile_set = TileSet.new()
	var texture = ImageTexture.new()
	for id in 3:
		var shape = ConvexPolygonShape2D.new()
		shape.points = corners(id, size, Vector2(size, size) / 2.0)
		map.tile_set.create_tile(id)
		map.tile_set.tile_set_texture(id, texture)
		map.tile_set.tile_set_region(id, Rect2(0, 0, size, size))
		map.tile_set.tile_add_shape(id, shape, Transform2D(), id == 2)
	return map
func put(map, x, y, id, is_flipped = false):
	map.set_cell(x, y, id, is_flipped)
func make_isometric(map):
	map.mode = TileMap.MODE_ISOMETRIC
""",
    4: """
func tiles(size, layer_of_ramps = 1):
	var map = {type}.new()
	map.name = "Tiles"
	map.tile_set = TileSet.new()
	map.tile_set.tile_size = Vector2i(size, size)
	for layer in [1, layer_of_ramps]:
		map.tile_set.add_physics_layer()
		map.tile_set.set_physics_layer_collision_layer(map.tile_set.get_physics_layers_count() - 1, layer)
	var atlas = TileSetAtlasSource.new()
	atlas.texture = ImageTexture.create_from_image(Image.create(16, 16, false, Image.FORMAT_L8))
	map.tile_set.add_source(atlas, 0)
	atlas.create_tile(Vector2i())
	for id in 3:
		var data = atlas.get_tile_data(Vector2i(), atlas.create_alternative_tile(Vector2i()) if id else 0)
		data.add_collision_polygon(id % 2)
		data.set_collision_polygon_points(id % 2, 0, corners(id, size, Vector2()))
		data.set_collision_polygon_one_way(id % 2, 0, id == 2)
	return map
func put(map, x, y, id, is_flipped = false):
	var flip = TileSetAtlasSource.TRANSFORM_FLIP_H * int(is_flipped)
	map.set_cell({layer}Vector2i(x, y), 0, Vector2i(), id | flip)
func make_isometric(map):
	map.tile_set.tile_shape = TileSet.TILE_SHAPE_ISOMETRIC
""",
}
_CORNERS = """
func corners(id, size, middle):
	var square = [Vector2(1, -1), Vector2(1, 1), Vector2(-1, 1), Vector2(-1, -1)]
	var shelf = [Vector2(1, -1), Vector2(1, -0.5), Vector2(-1, -0.5), Vector2(-1, -1)]
	var points = []
	for corner in [square, [square[0], square[1], square[2]], shelf][id]:
		points.append(middle + corner * size / 2.0)
	return points
"""


def vector(x, y):
    return f"Vector2( {x}, {y} )"


def polygon(*points):
    return f"PoolVector2Array( {', '.join(map(str, np.ravel(points)))} )"


def edges_in_pixels(level, chosen=slice(None)):
    """The edges of the chosen triangles as the game has them, and their flags."""
    edges, surfaces = edges_of(level.triangles[chosen], level.surfaces[chosen], level.view)
    return edges * level.view.pixels * (1, -1 if level.view.is_side else 1), surfaces


class Sketch2D(Sketch):
    def node(self, path, kind="Node2D", *, at=None, group=None, code=None, **properties):
        parent, _, name = path.rpartition("/")
        groups = f' groups=["{group}"]' if group else ""
        if at:
            properties["position"] = vector(*at)
        if code:
            properties["script"] = self._script(name, self._spelt(kind), code)
        header = f'node name="{name}" type="{self._spelt(kind)}" parent="{parent or "."}"{groups}'
        self._nodes.append(_section(header, properties))

    def body(self, path, shape, kind="StaticBody2D", *, one_way=False, **properties):
        self.node(path, kind, **properties)
        self.node(f"{path}/Shape", "CollisionShape2D", shape=shape, one_way_collision=str(one_way).lower())

    def box(self, path, left, top, right, bottom, kind="StaticBody2D", **properties):
        shape = self.shape("RectangleShape2D", extents=vector((right - left) / 2, (bottom - top) / 2))
        self.body(path, shape, kind, at=((left + right) / 2, (top + bottom) / 2), **properties)

    def polygon(self, path, *points, **properties):
        self.node(path, "StaticBody2D", **properties)
        self.node(f"{path}/Shape", "CollisionPolygon2D", polygon=polygon(*points))

    def shuttle(self, path, left, top, right, bottom, way, seconds=4.0, **properties):
        start = (left + right) / 2, (top + bottom) / 2
        kind = "KinematicBody2D" if self.engine.major == 3 else "AnimatableBody2D"
        code = SHUTTLE.format(start=start, way=way, seconds=seconds)
        self.box(path, left, top, right, bottom, kind, code=code, **properties)

    def player(self, x, y, size=32, code=RUNNER, path="Player"):
        """It is three quarters as wide as it is tall, and its feet are at x, y."""
        code = code.format(size=float(size), slide=_SLIDE[self.engine.major])
        self.box(path, x - 3 * size / 8, y - size, x + 3 * size / 8, y, "KinematicBody2D", code=code)

    def room(self, left, top, right, bottom):
        """Four walls around this rectangle."""
        self.box("North", left - 16, top - 16, right + 16, top)
        self.box("South", left - 16, bottom, right + 16, bottom + 16)
        self.box("West", left - 16, top, left, bottom)
        self.box("East", right, top, right + 16, bottom)

    def tiles(self, ready, *, legacy=False):
        """`ready` is the body of the level's _ready(), which may call tiles(), put() and make_isometric()."""
        kind = {"type": "TileMap", "layer": "0, "} if legacy else {"type": "TileMapLayer", "layer": ""}
        lines = "".join(f"\t{line}\n" for line in dedent(ready).strip().replace("    ", "\t").splitlines())
        self.script(f"func _ready():\n{lines}{_TILES[self.engine.major].format(**kind)}{_CORNERS}")

    def script(self, code):
        self._root_script = f"script = {self._script('level', 'Node2D', code)}\n"

    def save(self, name="level.tscn"):
        super().save(name)
        file = self.root / name
        file.write_text(file.read_text("utf-8").replace('type="Spatial"', 'type="Node2D"'), "utf-8")
        return find_project(self.root)

    def bake(self, ignore=(), view="2d", **options):
        return super().bake(ignore, view=view, **options)

    def _spelt(self, kind):
        renamed = {"KinematicBody2D": "CharacterBody2D", "Viewport": "SubViewport"}
        return renamed.get(kind, kind) if self.engine.major == 4 else kind
