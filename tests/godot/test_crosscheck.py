"""Colliders that have no node, wild geometry, and the check of a bake against the engine's rays."""

import numpy as np
import pytest

from anna.godot.baking.rays import RayCaster
from anna.godot.baking.survey import survey
from tests.conftest import engine_path
from tests.godot.levels import Sketch
from tests.godot.test_fidelity import GRID, ROOF, TERRAIN, WEDGE

# Gives the shapes of the children to bodies that have no node, 50 m from where the children are.
THROUGH_THE_SERVER = """
func _ready():
    var server = PhysicsServer
    for child in get_children():
        var body = server.body_create()
        server.body_set_mode(body, server.BODY_MODE_STATIC)
        server.body_add_shape(body, child.shape.get_rid(), child.transform)
        server.body_set_state(body, server.BODY_STATE_TRANSFORM, Transform(Basis(), Vector3(0, 0, 50)))
        server.body_set_collision_layer(body, 4)
        server.body_attach_object_instance_id(body, get_instance_id())
        server.body_set_space(body, get_world().space)
"""


@pytest.fixture(
    params=[
        ("godot3.2", "Bullet"),
        ("godot3", "Bullet"),
        ("godot3", "GodotPhysics"),
        ("godot4", "Jolt Physics"),
        ("godot4", "GodotPhysics3D"),
    ],
    ids="-".join,
)
def sketch(request, tmp_path):
    engine, physics = request.param
    return Sketch(tmp_path / "project", engine_path(engine), physics)


def spelt(sketch, code):
    if sketch.engine.major == 3:
        return code
    return code.replace("PhysicsServer", "PhysicsServer3D").replace("get_world", "get_world_3d")


def test_bodies_without_nodes_are_baked_like_those_with(sketch):
    shapes = [
        sketch.shape("BoxShape", extents="Vector3( 1.5, 0.7, 1 )"),
        sketch.shape("SphereShape", radius=1.3),
        sketch.shape("CapsuleShape", radius=0.8, height=2.6),
        sketch.shape("CylinderShape", radius=1.1, height=2.0),
        sketch.shape("ConvexPolygonShape", points=WEDGE),
        sketch.shape("ConcavePolygonShape", data=ROOF),
    ]
    sketch.node("Maker", "StaticBody", code=spelt(sketch, THROUGH_THE_SERVER))
    for index, shape in enumerate(shapes):
        sketch.node(f"Maker/Shape{index}", "CollisionShape", at=(6 * index, 0, 0), shape=shape)
    sketch.node("Maker/Terrain", "CollisionShape", at=(-10, 0, 0), code=TERRAIN)
    sketch.node("Cells", "GridMap", code=GRID, collision_layer=2)
    sketch.node("Block", "CSGBox", use_collision="true", collision_layer=2)

    level = survey(sketch.launch())
    made, twins = level.triangles[level.layers == 4] - [0, 0, 50], level.triangles[level.layers == 1]
    if level.unfaithful:  # Godot 3 keeps a height map's numbers to itself
        assert (sketch.engine.major, len(level.unfaithful)) == (3, 1)
        assert level.unfaithful[0].startswith(
            "shapes that the engine does not reveal: Maker/PhysicsServer body"
        )
        twins = twins[twins[:, 0, 0] > -5]
    assert np.sort(made, axis=None) == pytest.approx(np.sort(twins, axis=None), abs=1e-3)


def test_a_wall_that_the_engine_lacks_and_one_that_the_bake_lacks_are_named(sketch):
    sketch.floor()
    disable = "func _ready():\n    PhysicsServer.body_set_shape_disabled(get_rid(), 0, true)"
    sketch.box("Mirage", (1, 4, 8), (-8, 2, 0), code=spelt(sketch, disable))
    grow = "func _ready():\n    PhysicsServer.shape_set_data($Shape.shape.get_rid(), Vector3(1, 3, 4))"
    sketch.box("Grown", (0.2, 0.2, 0.2), (8, 2, 0), code=spelt(sketch, grow))
    (reason,) = survey(sketch.launch()).unfaithful
    assert reason.startswith("places where the engine's rays disagree with the bake: Grown at (")
    assert "Mirage at (" in reason and "Floor" not in reason


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_huge_and_wild_geometry_raises_no_alarm(sketch):
    sketch.box("Ground", (2000, 2, 2000), (0, -1, 0))
    sketch.box("Wall", (300, 4, 1), (0, 2, 20))
    sketch.box("Crate", (1, 1, 1), (3, 0.5, 3))
    sketch.box("Star", (1, 1, 1), (3e6, 0, 0))
    if "Jolt" in sketch.settings:  # the engine that takes the largest float for a hole
        sketch.node("Hills", "StaticBody", at=(0, 5, 0), basis=2 * np.eye(3), collision_layer=2)
        holed = TERRAIN.replace("    shape.map_data", "    heights[14] = 3.4028235e38\n    shape.map_data")
        sketch.node("Hills/Shape", "CollisionShape", code=holed)
    level = survey(sketch.launch())
    assert level.unfaithful == ()
    assert ((level.layers == 1).sum(), (level.layers == 2).sum()) == (36, 34 * ("Jolt" in sketch.settings))


def test_the_tree_of_boxes_finds_what_a_search_of_every_triangle_does():
    random = np.random.default_rng(0)
    triangles = random.uniform(-10, 10, (300, 1, 3)) + random.normal(0, 1.5, (300, 3, 3))
    two_sided = random.random(300) < 0.5
    starts, ends = random.uniform(-12, 12, (2, 300, 3))
    shares, faces = RayCaster(triangles, two_sided).cast(starts, ends)
    singly = np.array([RayCaster(triangles[[n]], two_sided[[n]]).cast(starts, ends)[0] for n in range(300)])
    assert shares == pytest.approx(singly.min(axis=0)) and 0.2 < np.mean(faces >= 0) < 0.9
    assert (faces == np.where(shares < 1, singly.argmin(axis=0), -1)).all()
