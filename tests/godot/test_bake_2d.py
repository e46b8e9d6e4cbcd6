"""Baking 2D levels, and measuring their players. The engine's own rays check every bake."""

import numpy as np
import pytest

from anna.godot.player.actions import guess_actions
from anna.nav.level import Surface
from anna.nav.levels.actors import Kind
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.view import View
from tests.conftest import engine_path
from tests.godot.levels_2d import ROAMER, RUNNER, Sketch2D, edges_in_pixels, polygon, vector

TOUCHING = """
func _physics_process(_delta):
\tfor body in get_overlapping_bodies():
\t\tif body.name == "Player": """


@pytest.fixture(params=["godot3.2", "godot3", "godot4"])
def flat(request, tmp_path):
    return Sketch2D(tmp_path / "mój projekt's", engine_path(request.param))


def bounds(level, layer):
    corners = edges_in_pixels(level, level.layers == layer)[0].reshape(-1, 2)
    return [*corners.min(axis=0), *corners.max(axis=0)]


def has_edge(level, start, end, chosen=slice(None)):
    edges = edges_in_pixels(level, chosen)[0]
    return any(np.abs(each - (start, end)).max(axis=(1, 2)).min() < 0.1 for each in (edges, edges[:, ::-1]))


def test_every_shape_is_baked_where_the_engine_has_it(flat):
    is_old = flat.engine.major == 3
    flat.node("Scaled", at=(100, 0), scale=vector(2, -3))
    flat.box("Scaled/Box", 0, 0, 10, 10, collision_layer=2)
    flat.body("Ball", flat.shape("CircleShape2D", radius=40), at=(300, 0), collision_layer=4)
    capsule = flat.shape("CapsuleShape2D", radius=20, height=60 if is_old else 100)
    flat.body("Pill", capsule, at=(500, 0), rotation=np.pi / 2, collision_layer=8)
    flat.polygon("Cup", (600, 0), (650, 50), (700, 0), (700, 100), (600, 100), collision_layer=16)
    flat.body("Line", flat.shape("SegmentShape2D", a=vector(800, 0), b=vector(900, 30)), collision_layer=32)
    chain = flat.shape("ConcavePolygonShape2D", segments=polygon((0, 200), (90, 200), (90, 200), (150, 260)))
    flat.body("Chain", chain, collision_layer=64)
    boundary = flat.shape("LineShape2D" if is_old else "WorldBoundaryShape2D", normal=vector(0, -1))
    flat.body("Bottom", boundary, at=(0, 400), collision_layer=128)
    level = flat.bake(view="side")

    assert not level.unfaithful
    assert {layer: bounds(level, layer) for layer in (2, 4, 8, 16, 32, 64)} == {
        2: pytest.approx([100, -30, 120, 0], abs=0.1),
        4: pytest.approx([260, -40, 340, 40], abs=0.1),
        8: pytest.approx([450, -20, 550, 20], abs=0.1),
        16: pytest.approx([600, 0, 700, 100], abs=0.1),
        32: pytest.approx([800, 0, 900, 30], abs=0.1),
        64: pytest.approx([0, 200, 150, 260], abs=0.1),
    }
    left, top, right, _ = bounds(level, 128)
    assert (left < -1000, top, right > 2000) == (True, pytest.approx(400, abs=0.1), True)


@pytest.mark.parametrize("kind", ["godot3.2", "godot3", "godot4", "godot4 TileMap"])
def test_tiles_are_joined_and_keep_their_flips_layers_and_one_way_tops(kind, tmp_path):
    flat = Sketch2D(tmp_path / "game", engine_path(kind.split()[0]))
    ready = """
        var map = tiles(16, 4)
        for x in 40:
            put(map, x, 10, 0)
            put(map, x, 11, 0)
        put(map, 5, 9, 1)
        put(map, 9, 9, 1, true)
        put(map, 20, 6, 2)
        put(map, 21, 6, 2)
        map.position = Vector2(100, 0)
        add_child(map)
    """
    flat.tiles(ready, legacy=kind.endswith("TileMap"))
    level = flat.bake()

    assert (level.view, level.unfaithful) == (View("side", 16), ())
    assert len(edges_in_pixels(level)[0]) < 20
    assert has_edge(level, (100, 192), (740, 192))
    ramps = level.layers == (4 if flat.engine.major == 4 else 1)
    assert has_edge(level, (180, 160), (196, 144), ramps)
    assert has_edge(level, (244, 144), (260, 160), ramps)
    assert has_edge(level, (420, 96), (452, 96), (level.surfaces & Surface.ONE_WAY) != 0)


def test_an_isometric_map_is_seen_from_above(flat):
    flat.tiles("""
        var map = tiles(32)
        make_isometric(map)
        for x in 12:
            put(map, x, 3 * (x % 3), 0)
        add_child(map)
    """)
    level = flat.bake()
    assert (level.view, level.unfaithful) == (View("top-down", 32), ())


@pytest.mark.parametrize("size", [8, 128])
def test_a_player_of_any_size_is_measured_in_pixels(flat, size):
    flat.box("Floor", -20 * size, 0, 20 * size, size)
    flat.player(0, 0, size)
    level = flat.bake()
    assert (level.view, level.removed) == (View("side", size), ("Player",))
    assert (level.player.height, level.player.radius) == pytest.approx((1, 0.375), abs=0.01)
    in_sizes = {"sprint_speed": 8, "acceleration": 40, "gravity": 40, "jump_height": 3, "air_jump_height": 3}
    assert {name: level.movement[name] / size for name in in_sizes} == pytest.approx(in_sizes, rel=0.07)
    assert (level.movement["air_jumps"], level.movement["jump_cut"]) == (1, pytest.approx(0.5, abs=0.07))


def test_a_player_that_does_not_fall_is_seen_from_above_and_its_pits_are_found(flat):
    flat.room(0, 0, 600, 400)
    flat.player(100, 100, 20, ROAMER)
    flat.box("Pit", 300, 200, 360, 260, "Area2D", code=TOUCHING + "body.queue_free()")
    level = flat.bake()
    assert level.view == View("top-down", 20)
    assert level.movement["sprint_speed"] == pytest.approx(120, rel=0.02)
    assert [(actor.name, actor.kind) for actor in level.actors] == [("Pit", Kind.KILL_ZONE)]


def test_platforms_pads_and_kill_zones_are_found_in_a_level_within_a_viewport(flat):
    flat.node("Screen", "Viewport", size="Vector2( 320, 180 )")
    flat.box("Screen/Floor", -300, 0, 300, 32)
    flat.shuttle("Screen/Lift", 320, -16, 400, 0, way=(0, -100), one_way=True)
    flat.player(0, 0, path="Screen/Player")
    flat.box("Screen/Pad", 100, -8, 140, 0, "Area2D", code=TOUCHING + "body.motion.y = -800")
    flat.box(
        "Screen/Abyss", -2000, 300, 2000, 400, "Area2D", code=TOUCHING + "get_tree().reload_current_scene()"
    )
    level = flat.bake()

    assert {actor.name: actor.kind for actor in level.actors} == {
        "Screen/Lift": Kind.PLATFORM,
        "Screen/Pad": Kind.JUMP_PAD,
        "Screen/Abyss": Kind.KILL_ZONE,
    }
    path = level.view.shown(platforms_of(level)[0].path)
    assert (len(path), *path.min(axis=0), *path.max(axis=0)) == pytest.approx(
        (240, 360, -116, 360, -16), abs=1
    )
    assert (level.unfaithful, level.kill_height * -32) == ((), pytest.approx(300, abs=1))


def test_a_zone_that_lets_its_victim_fall_for_a_while_kills_even_while_a_platform_moves(flat):
    flat.box("Floor", -300, 0, 300, 32)
    flat.shuttle("Lift", 320, -16, 400, 0, way=(0, -100))
    flat.player(0, 0)
    code = """
        var ticks = 0
        func _physics_process(_delta):
        \tposition.x += 0.5
        \tfor body in get_overlapping_bodies():
        \t\tif body.name == "Player" and ticks == 0:
        \t\t\tbody.collision_mask = 0
        \t\t\tticks = 1
        \tticks += sign(ticks)
        \tif ticks == 50:
        \t\tget_tree().reload_current_scene()
    """
    flat.box("Slime", -250, -20, -150, 0, "Area2D", code=code)
    level = flat.bake()
    assert [actor.kind for actor in level.actors] == [Kind.PLATFORM, Kind.KILL_ZONE]
    assert level.not_imitated == ("the motion of kill zones: Slime",)


def test_one_press_is_one_jump_for_a_script_that_asks_both_whether_it_is_held_and_new(flat):
    flat.box("Floor", -300, 0, 300, 32)
    held = (
        'Input.is_action_pressed("ui_accept") if is_on_floor() else Input.is_action_just_pressed("ui_accept")'
    )
    flat.player(0, 0, code=RUNNER.replace('Input.is_action_just_pressed("ui_accept")', f"({held})"))
    assert flat.bake().movement["air_jumps"] == 1


def test_a_dash_on_shift_is_no_sprint():
    shift = {4194325}
    assert "sprint" not in guess_actions({"dash": shift}, '"dash"')
    assert guess_actions({"hurry": shift}, '"hurry"')["sprint"] == "hurry"


def test_a_body_that_the_bake_lacks_is_reported(tmp_path):
    flat = Sketch2D(tmp_path / "game", engine_path("godot4"))
    flat.box("Floor", -300, 0, 300, 32)
    flat.script("""
        var shape = CircleShape2D.new()
        func _ready():
        \tshape.radius = 80
        \tvar body = PhysicsServer2D.body_create()
        \tPhysicsServer2D.body_set_mode(body, PhysicsServer2D.BODY_MODE_STATIC)
        \tPhysicsServer2D.body_add_shape(body, shape.get_rid(), Transform2D(0, Vector2(100, -120)))
        \tPhysicsServer2D.body_set_space(body, get_world_2d().space)
    """)
    (flaw,) = flat.bake().unfaithful
    assert "rays disagree with the bake: a PhysicsServer body at (" in flaw
