"""Controllers of the usual kinds, each driven by the adapter that anna wrote for it."""

import math

import numpy as np
import pytest

from anna.nav.pilot import FALL_SPEED, GROUNDED, HAZARD, RAYS, X, Y, Z
from benchmarks.character import drive_by_fields
from tests.godot.levels import STAND, place, play

LAVA = """
[node name="Lava" type="Area" parent="." groups=["anna_hazard"]]
[node name="Shape" type="CollisionShape" parent="Lava"]
transform = Transform( 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1.5, 0 )
shape = SubResource( 4 )
"""
DEAD_ZONES = {"godot3": 0.5, "godot4": 0.2}

both_generations = pytest.mark.parametrize("engine", ["godot3", "godot4"])


def about(measures, **expected):
    return {name: measures.pilot[name] for name in expected} == pytest.approx(expected, rel=0.08)


@both_generations
def test_a_third_person_controller_is_measured(make, engine):
    measures = make(engine).measure()
    assert about(measures, radius=0.35, height=1.7, walk_speed=4, sprint_speed=7, collision_mask=1)
    # The whole jump, which a release would cut short. It moves a tick before gravity slows it.
    assert about(measures, gravity=20, jump_height=(7 + 20 / 60) ** 2 / 40, acceleration=30, air_jumps=0)
    assert measures.pilot["step_height"] <= 0.2
    assert measures.dead_zone == DEAD_ZONES[engine]
    assert not measures.many_bodies


def test_the_template_controller_is_measured_from_its_feet(make):
    measures = make(name="basic").measure()
    assert about(measures, radius=0.5, height=2, walk_speed=5, sprint_speed=5, gravity=9.8, jump_height=1.05)
    assert measures.lift == pytest.approx(1, abs=0.02)


def test_tank_controls_turn_with_their_keys_and_jump_on_an_event(make):
    game = make(name="basic")
    game.write(
        "basic.gd",
        """
        extends CharacterBody3D

        func _unhandled_input(event):
            if event.is_action_pressed("jump") and is_on_floor():
                velocity.y = 6

        func _physics_process(delta):
            rotate_y(Input.get_axis("move_right", "move_left") * PI / 2 * delta)
            var ahead = basis.z * Input.get_axis("move_forward", "move_back") * 3
            velocity = Vector3(ahead.x, velocity.y - 18 * delta, ahead.z)
            move_and_slide()
        """,
    )
    assert about(game.measure(), turn_speed=90, walk_speed=3, jump_height=1)


def test_keys_that_move_along_the_world_in_the_oldest_engine(make):
    game = make("godot3.2")
    game.write(
        "third_person.gd",
        """
        extends KinematicBody

        var velocity = Vector3()

        func _physics_process(delta):
            var way = Vector3()
            way.x = int(Input.is_action_pressed("ui_right")) - int(Input.is_action_pressed("ui_left"))
            way.z = int(Input.is_action_pressed("ui_down")) - int(Input.is_action_pressed("ui_up"))
            if Input.is_action_just_pressed("jump") and is_on_floor():
                velocity.y = 5
            var rise = Vector3.UP * (velocity.y - 10 * delta)
            velocity = move_and_slide(way.normalized() * 6 + rise, Vector3.UP)
        """,
    )
    assert about(game.measure(), walk_speed=6, jump_height=1.25)


def test_a_rigid_body_below_the_root_that_follows_the_levels_camera(make):
    game = make(name="basic")
    game.write(
        "basic.tscn",
        """
        [gd_scene format=3]
        [ext_resource type="Script" path="res://basic.gd" id="1"]
        [sub_resource type="SphereShape3D" id="1"]
        [node name="Marble" type="Node3D"]
        [node name="Ball" type="RigidBody3D" parent="."]
        script = ExtResource("1")
        [node name="Shape" type="CollisionShape3D" parent="Ball"]
        shape = SubResource("1")
        """,
    )
    game.write(
        "basic.gd",
        """
        extends RigidBody3D

        func _physics_process(_delta):
            var keys = Input.get_vector("move_left", "move_right", "move_forward", "move_back")
            var camera = get_viewport().get_camera_3d()
            var way = Vector3(keys.x, 0, keys.y).rotated(Vector3.UP, camera.rotation.y)
            linear_velocity = Vector3(way.x * 4, linear_velocity.y, way.z * 4)
        """,
    )
    game.append("level.tscn", '[node name="View" type="Camera" parent="."]\nrotation = Vector3(-1, 2, 0)\n')
    assert about(game.measure(), walk_speed=4, height=1, jump_height=0, gravity=9.8)


@both_generations
def test_driving_through_input(make, engine):
    with make(engine).pilots(repeat=1, dead_zone=DEAD_ZONES[engine]) as pilots:
        place(pilots, (0, 0, 0, math.pi / 2))
        half = play(pilots, (2, 0, 0, 0), 40)[:, 0]
        assert 60 * (half[-1, [X, Z]] - half[-2, [X, Z]]) == pytest.approx([-2, 0], abs=0.05)

        jumps = play(pilots, (0, 0, 0, 1), 150)[:, 0]
        assert np.count_nonzero(np.diff(jumps[:, GROUNDED]) < 0) >= 3

        play(pilots, (7, 0, 0, 1), 15)
        (start,) = place(pilots, (5, 0, 5, 0))
        after = play(pilots, STAND, 10)[-1, 0]
        assert after[:3] == pytest.approx(start[:3], abs=0.05)  # no speed and no key is left over
        assert (after[GROUNDED], after[FALL_SPEED]) == (1, 0)
        assert after[RAYS + 2] == pytest.approx(0.5, abs=0.03)  # this ray starts inside the body


@both_generations
def test_many_bodies_neither_meet_nor_see_each_other(make, engine):
    game = make(engine)
    game.adapt()
    drive_by_fields(game.root)
    with game.pilots(count=3) as pilots:
        senses = place(pilots, (0, 0, 2, 0), (0, 0, -2, math.pi), (10, 0, 2, 0))
        assert (senses[:, RAYS] == 1).all()
        end = play(pilots, (4, 0, 0, 0), 20)[-1]
    assert end[0, Z] < -2
    assert end[:, Z] == pytest.approx(end[2, Z] * np.array([1, -1, 1]), abs=0.01)
    assert end[:, X] == pytest.approx([0, 0, 10], abs=0.01)


def test_a_hazard_or_its_own_death_ends_an_episode(make):
    game = make(name="basic")
    game.append("basic.gd", "\tif position.x > 5:\n\t\tqueue_free()\n")
    game.append("level.tscn", LAVA)
    with game.pilots(lift=1) as pilots:
        for x, yaw in ((2, math.pi / 2), (3, -math.pi / 2)):
            place(pilots, (x, 0, 0, yaw))
            track = play(pilots, (4, 0, 0, 0), 10)[:, 0]
            assert (track[0, HAZARD], track[:, HAZARD].max()) == (0, 1)
        place(pilots, (3, 0, 0, 0))
        assert play(pilots, STAND, 2)[-1, 0, [Y, HAZARD]] == pytest.approx([0, 0], abs=0.05)
