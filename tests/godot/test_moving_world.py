"""The actors of a bake: platforms, conveyors, loose bodies and areas."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from anna.godot.baking.survey import survey
from anna.nav.levels.actors import Kind
from tests.godot.test_bake import AFTER_A_SECOND
from tests.godot.test_fidelity import GRID

EACH_TICK = "var time = 0.0\nfunc _physics_process(delta):\n    time += delta\n    %s"
BOB = EACH_TICK % "transform.origin.y = 3 + sin(time * TAU / %s)"
ANIMATED = """
func _ready():
    var animation = Animation.new()
    animation.length = 8
    animation.set("loop", true)
    animation.set("loop_mode", 1)
    animation.add_track(Animation.TYPE_VALUE)
    animation.track_set_path(0, "Lift:%s")
    for key in [[0, 0], [5, 0], [6, 4], [7, 4]]:
        animation.track_insert_key(0, key[0], Vector3(0, key[1], 0))
    var player = AnimationPlayer.new()
    var library = player
    if ClassDB.class_exists("AnimationLibrary"):
        library = ClassDB.call("instantiate", "AnimationLibrary")
        player.call("add_animation_library", "", library)
    library.call("add_animation", "ride", animation)
    add_child(player)
    player.play("ride")
"""
SPAWNER = """
var count = 0
func _physics_process(_delta):
    if count < 12 and randf() < 0.1:
        count += 1
        var copy = $Rain.duplicate()
        copy.transform.origin.x = 50 + 2 * count
        add_child(copy)
"""


def kinds(level):
    return {actor.name: actor.kind for actor in level.actors}


def own(level, name):
    """An actor and its triangles."""
    number = [actor.name for actor in level.actors].index(name)
    return level.actors[number], level.triangles[level.owners == number]


def centres(level, name):
    """Of a platform, at each tick of its track."""
    actor, triangles = own(level, name)
    centre = (triangles.min(axis=(0, 1)) + triangles.max(axis=(0, 1))) / 2
    return Rotation.from_quat(actor.track[:, 3:]).apply(centre) + actor.track[:, :3]


def test_what_repeats_its_motion_is_a_platform(sketch):
    major = sketch.engine.major
    sketch.script(ANIMATED % ("translation" if major == 3 else "position"))
    sketch.box("Lift", (2, 0.2, 2), (0, 0, 0), "KinematicBody" if major == 3 else "AnimatableBody3D")
    sketch.box("Ferry", (2, 0.2, 2), (10, 3, 0), "KinematicBody", code=BOB % 3.333)
    sketch.box("Mirror", (2, 0.2, 2), (20, 3, 0), code=BOB % -3.333)
    sketch.box("Slow", (2, 0.2, 2), (30, 3, 0), code=BOB % 31)
    sketch.box("Late", (2, 0.2, 2), (35, 3, 0), code=BOB % 2 + "\nfunc _ready():\n    time = randf()")
    sketch.node("Wheel", at=(40, 0, 0), basis=2 * np.eye(3), code=EACH_TICK % "rotate_y(delta * TAU / 90)")
    sketch.box("Wheel/Arm", (1, 0.2, 1), (2, 0, 0))
    sketch.node("Raft", at=(60, 3, 0), code=BOB % 2)
    sketch.node("Raft/Cells", "GridMap", code=GRID)
    sketch.node("Raft/Block", "CSGBox", at=(10, 0, 0), use_collision="true")
    sketch.box("Raft/Trigger", (1, 1, 1), (0, 3, 0), "Area")

    level = survey(sketch.launch())
    assert (level.unfaithful, level.not_imitated) == ((), ())
    assert {actor.name: len(actor.track) for actor in level.actors if actor.kind is Kind.PLATFORM} == {
        "Lift": 480,
        "Ferry": 200,
        "Mirror": 200,
        "Slow": 1860,
        "Late": 120,
        "Wheel/Arm": 5400,
        "Raft/Cells": 120,
        "Raft/Block": 120,
    }
    assert centres(level, "Lift")[[0, 280, 390], 1] == pytest.approx([0, 0, 4], abs=1e-3)
    ferry = centres(level, "Ferry")
    assert ferry[0] == pytest.approx(own(level, "Ferry")[0].pose[3], abs=0.01)
    assert ferry[:, 1] + centres(level, "Mirror")[:, 1] == pytest.approx(6, abs=0.01)
    assert centres(level, "Wheel/Arm")[1350] == pytest.approx([40, 0, -4], abs=0.05)
    assert len(own(level, "Raft/Trigger")[0].track)


def test_conveyors_doors_and_what_is_no_platform(sketch):
    belt = {
        "constant_linear_velocity": "Vector3( 6, 0, 0 )",
        "constant_angular_velocity": "Vector3( 0, 2, 0 )",
    }
    sketch.box("Belt", (4, 1, 4), (0, 1, 0), **belt)
    sketch.box("Door", (1, 2, 1), (10, 0, 0), "KinematicBody")
    sketch.box("Hatch", (1, 2, 1), (15, 0, 0), "KinematicBody", code="func _ready():\n    rotate_y(randf())")
    sketch.box("Drifter", (1, 1, 1), (20, 0, 0), code=EACH_TICK % "transform.origin.z += delta")
    sketch.box("Lung", (1, 1, 1), (30, 0, 0), code=EACH_TICK % "scale = Vector3.ONE * (2 + sin(time * 3))")
    sketch.box("Saw", (1, 1, 1), (40, 3, 0), "Area", group="anna_hazard", code=BOB % 2)

    level = survey(sketch.launch())
    (actor,) = level.actors
    assert (actor.name, actor.kind) == ("Belt", Kind.CONVEYOR)
    assert (actor.vector, actor.spin, actor.pose[3]) == ((6, 0, 0), (0, 2, 0), (0, 1, 0))
    assert level.unfaithful == (
        "colliders that move or change: Drifter, Lung, Saw",
        "colliders that differ between two loads: Hatch",
    )
    assert level.not_imitated == ("movable bodies that never moved: Door, Hatch",)


def test_loose_bodies_are_furniture_or_passers_by(sketch):
    sketch.floor()
    sketch.script(SPAWNER)
    sketch.box("Crate", (1, 1, 1), (0, 3, 0), "RigidBody", code="func _ready():\n    rotate_y(randf())")
    sketch.box("Crate/Sensor", (2, 2, 2), (0, 0, 0), "Area")
    sketch.box("Rain", (1, 1, 1), (50, 3, 0), "RigidBody")
    sketch.box("Bomb", (1, 1, 1), (5, 0.5, 0), "RigidBody", code=AFTER_A_SECOND % "queue_free()")
    sketch.character("Guard", (10, 3, 0), code=BOB % 2.5)
    sketch.character("Keeper", (-10, 0, 0))
    sketch.box(
        "Slime", (1, 1, 1), (0, 1, 10), "KinematicBody", code=EACH_TICK % "transform.origin.z += delta"
    )
    sketch.box("Slime/Sensor", (2, 2, 2), (0, 0, 0), "Area")

    level = survey(sketch.launch())
    assert (level.unfaithful, level.not_imitated) == ((), ())
    present = {level.actors[number].name for number in set(level.owners) - {-1}}
    assert {name: kind for name, kind in kinds(level).items() if name in present} == {
        **dict.fromkeys(["Crate", "Keeper"], Kind.FURNITURE),
        **dict.fromkeys(["Rain", "Bomb", "Guard", "Slime"], Kind.PASSER_BY),
    }
    assert [actor.kind for actor in level.actors if actor.name not in present] == [Kind.PASSER_BY] * 8
    crate, triangles = own(level, "Crate")
    assert (triangles[..., 1].min(), crate.pose[3][1]) == pytest.approx((0, 0.5), abs=0.05)
    assert own(level, "Rain")[1][..., 1].mean() == pytest.approx(3, abs=0.2)


def test_areas_and_nodes(sketch):
    ball = sketch.shape("SphereShape", radius=1.0)
    bobs = EACH_TICK % "transform.origin.y = 0.3 * sin(time * 4)\n    rotate_y(0.1)"
    sketch.body("Coin", ball, "Area", at=(5, 0, 0), code=bobs)
    sketch.body("Ghost", ball, "Area", code=EACH_TICK % "transform.origin.x += delta")
    sketch.body("Spark", ball, "Area", code=AFTER_A_SECOND % "queue_free()")
    sketch.body("Deaf", ball, "Area", monitoring="false")
    sketch.body("Pit", sketch.shape("PlaneShape"), "Area", at=(0, -9, 0))
    sketch.character("Player", (0, 0, 0))
    sketch.body("Player/Reach", ball, "Area")
    sketch.node("Flag", at=(1, 2, 3))
    sketch.node("Notes", "Node")

    level = survey(sketch.launch())
    assert kinds(level) == dict.fromkeys(["Coin", "Ghost", "Spark", "Pit"], Kind.AREA)
    assert [actor.name for actor in level.actors if len(actor.track)] == ["Ghost"]
    assert (level.unfaithful, level.layers.any(), len(level.triangles[level.owners < 0])) == ((), False, 0)
    assert len(own(level, "Coin")[1]) <= 64
    nodes = {node.path: node for node in level.nodes}
    assert (nodes["Flag"].position, nodes["Flag"].is_collider, nodes["Coin"].is_collider) == (
        (1, 2, 3),
        False,
        True,
    )
    assert "Coin/Shape" in nodes and not {"Notes", "Player"} & nodes.keys()
