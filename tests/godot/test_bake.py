"""What a bake holds, and when it is made again. test_fidelity.py compares its shapes with the engine's."""

import numpy as np
import pytest

from anna.core.errors import InputError
from anna.godot.baking import geometry
from anna.godot.baking.bake import cached_bake
from anna.godot.baking.shapes import face_normals
from anna.nav.level import Surface
from tests.godot.levels import SCENE, Sketch

BUILDER = """
func _ready():
    var holder = CollisionShape.new()
    holder.shape = BoxShape.new()
    var body = StaticBody.new()
    body.name = "Made"
    body.add_child(holder)
    body.transform.origin.x = %s
    call_deferred("add_child", body)
"""
AFTER_A_SECOND = (
    "var ticks = 0\nfunc _physics_process(_delta):\n    ticks += 1\n    if ticks == 60:\n        %s"
)


def by_column(level):
    """The (layer, surface) pairs around each multiple of 10 m along x."""
    columns = np.round(level.triangles[:, :, 0].mean(axis=1) / 10).astype(int) * 10
    rows = zip(columns.tolist(), level.layers.tolist(), level.surfaces.tolist(), strict=True)
    return {column: (layer, surface) for column, layer, surface in rows}


def games_started(sketch):
    return len(list((sketch.root.parent / "logs").iterdir()))


def test_layers_hazards_markers_and_what_is_left_out(sketch):
    room = Sketch(sketch.root, str(sketch.engine.path))
    room.box("Crate", (1, 1, 1), (5, 0, 0), collision_layer=2**31 + 4)
    room.save("room.tscn")
    sketch.instance("Room", "room.tscn", (-5, 0, 0))
    sketch.script(BUILDER % 10)
    sketch.box("Fire", (1, 1, 1), (20, 0, 0), "Area", group="anna_hazard")
    sketch.node("Traps", group="anna_hazard")
    sketch.box("Traps/Spikes", (1, 1, 1), (30, 0, 0))
    sketch.box("Trigger", (1, 1, 1), (40, 0, 0), "Area")
    sketch.box("Ghost", (1, 1, 1), (50, 0, 0), collision_layer=0)
    sketch.node("Off", "StaticBody", at=(60, 0, 0))
    sketch.node("Off/Shape", "CollisionShape", shape=sketch.shape("BoxShape"), disabled="true")
    sketch.node("Decoration", "CSGBox", at=(70, 0, 0))
    sketch.node("Start", at=(1, 2, 3), group="anna_spawn")
    sketch.node("Start/Goal", at=(1, 0, 0), group="anna_target")

    level = sketch.bake()
    hazard = Surface.SOLID | Surface.HAZARD
    assert by_column(level) == {
        0: (2**31 + 4, Surface.SOLID),
        10: (1, Surface.SOLID),
        20: (0, hazard),
        30: (1, hazard),
    }
    assert (level.spawns.tolist(), level.targets.tolist()) == ([[1, 2, 3]], [[2, 2, 3]])
    assert (level.unfaithful, level.removed, level.player, level.tick_rate) == ((), (), None, 60)
    assert level.engine.startswith(sketch.engine.version)


def test_an_endless_plane_reaches_beyond_all_else(sketch):
    sketch.body("Ground", sketch.shape("PlaneShape", plane="Plane( 0, 1, 0, 1 )"), at=(0, -3, 0))
    sketch.node("Goal", at=(100, 0, 0), group="anna_target")
    triangles = sketch.bake().triangles
    assert (face_normals(triangles)[:, 1] > 0).tolist() == [True, True]
    assert triangles.min(axis=(0, 1)).tolist() == [-1000, -2, -1000]
    assert triangles.max(axis=(0, 1)).tolist() == [1100, -2, 1000]


def test_a_level_without_colliders_is_empty(sketch):
    assert sketch.bake().triangles.shape == (0, 3, 3)


def test_what_does_not_keep_still_is_named(sketch):
    sketch.floor()
    sketch.box("Barrel", (1, 1, 1), (0, 3, 0), "RigidBody")
    sketch.box("Door", (1, 1, 1), (5, 0, 0), code=AFTER_A_SECOND % "transform.origin.y += 1")
    sketch.box("Bridge", (1, 1, 1), (10, 0, 0), code=AFTER_A_SECOND % "queue_free()")
    sketch.box("Gate", (1, 1, 1), (15, 0, 0), collision_layer=0, code=AFTER_A_SECOND % "collision_layer = 1")
    sketch.script(BUILDER % "20 + randf()")
    assert sketch.bake().unfaithful == (
        "colliders that move or change: Door",
        "colliders that appear: Gate",
        "colliders that vanish: Bridge",
        "colliders that differ between two loads: Made",
    )


def test_a_convex_shape_that_bullet_distorts_is_named(sketch):
    kind = "PoolVector3Array" if sketch.engine.major == 3 else "PackedVector3Array"
    wedge = sketch.shape("ConvexPolygonShape", points=f"{kind}( 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1 )")
    sketch.body("Even", wedge, basis=2 * np.eye(3))
    sketch.body("Stretched", wedge, basis=np.diag([3, 1, 1]))
    named = ("convex shapes that are scaled unevenly: Stretched",)
    assert sketch.bake().unfaithful == (named if sketch.engine.major == 3 else ())


def test_a_bake_is_kept_until_something_that_it_depends_on_changes(sketch, tmp_path):
    sketch.script(BUILDER % "preload('plan.gd').X")
    sketch.write("plan.gd", "const X = 10\n")
    assert cached_bake(sketch.save(), SCENE, ()) is None
    first = sketch.bake()
    assert sketch.bake().digest() == cached_bake(sketch.save(), SCENE, ()).digest() == first.digest()
    assert games_started(sketch) == 2
    assert cached_bake(sketch.save(), SCENE, ["Made"]) is None

    (stored,) = (tmp_path / "cache").rglob("*.npz")
    stored.write_bytes(stored.read_bytes()[:100])
    assert cached_bake(sketch.save(), SCENE, ()) is None
    assert sketch.bake().digest() == first.digest()

    sketch.write("plan.gd", "const X = 20\n")
    assert set(by_column(sketch.bake())) == {20}


def test_a_large_mesh_is_baked_whole_and_one_over_the_limit_is_refused(sketch, monkeypatch):
    terrain = """
        func _ready():
            var faces = []
            for x in 100000:
                faces.append(Vector3(x % 400, 0, x / 400))
                faces.append(faces[-1] + Vector3.RIGHT)
                faces.append(faces[-2] + Vector3.BACK)
            shape = ConcavePolygonShape.new()
            shape.set_faces(PoolVector3Array(faces))
    """
    sketch.node("Ground", "StaticBody")
    sketch.node("Ground/Mesh", "CollisionShape", code=terrain)
    assert (face_normals(sketch.bake().triangles) == [0, 1, 0]).all(axis=1).sum() == 100_000
    monkeypatch.setattr(geometry, "MAX_TRIANGLES", 50_000)
    with pytest.raises(InputError, match="limit is 50,000"):
        sketch.bake(refresh=True)
