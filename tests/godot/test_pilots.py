"""The stock pilot's motion and senses, in each real engine."""

from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from anna.godot.bridge.pilots import launch_pilots
from anna.nav.pilot import FALL_SPEED, GROUNDED, HAZARD, RAYS, YAW, X, Y, Z
from tests.godot.levels import BODY, STAND, WALK, place, play


def slope(degrees):
    return Rotation.from_euler("x", degrees, degrees=True).as_matrix()


def test_a_pilot_moves_and_looks_along_its_own_axes(sketch):
    sketch.floor()
    sketch.box("Wall", (40, 4, 1), (0, 2, -5.5))
    with sketch.pilots(count=2, repeat=10) as pilots:
        facing_wall, facing_left = place(pilots, (0, 0, 0, 0), (0, 0, 0, np.pi / 2))
        assert facing_wall[RAYS:] == pytest.approx([0.5, 1, 0.5], abs=0.005)
        assert facing_left[RAYS:] == pytest.approx([1, 0.5, 0.5], abs=0.005)

        (senses,) = play(pilots, (6, 3, 0, 0))
        assert senses[:, :3] == pytest.approx(np.array([[0.5, 0, -1], [-1, 0, -0.5]]), abs=0.01)
        assert senses[0, RAYS] == pytest.approx(0.4, abs=0.005)
        assert play(pilots, (0, 0, 3, 0))[0, 0, YAW] == pytest.approx(0.5)


def test_walls_steps_slopes_and_edges(sketch):
    sketch.floor()
    sketch.box("ThinWall", (6, 4, 0.05), (-16, 2, -3))
    sketch.box("Step", (3, 0.5, 10), (-8, 0, -7))
    sketch.box("Ramp", (3, 0.01, 20), (0, 0, -2), basis=slope(20))
    sketch.box("Cliff", (3, 0.01, 20), (5, 0, -2), basis=slope(60))
    sketch.box("OtherLayer", (3, 4, 1), (10, 2, -3), collision_layer=2, collision_mask=0)
    with sketch.pilots(count=7) as pilots:
        place(pilots, *[(x, 0, 0, 0) for x in (-16, -8, 0, 5, 10)], (18, 0, -18, 0), (-15, 0, 0, 0.5))
        wall, step, ramp, cliff, other_layer, edge, slide = play(pilots, WALK, 60)[-1]
    assert wall[Z] == pytest.approx(-3 + 0.025 + BODY.radius, abs=0.02)
    assert step[[Y, Z]] == pytest.approx([0.25, -6], abs=0.02)
    assert ramp[[Y, Z]] == pytest.approx([4 * np.tan(np.radians(20)), -6], abs=0.03)
    assert cliff[Y] < 0.1 < cliff[Z] + 2.2
    assert other_layer[Z] == pytest.approx(-6, abs=0.01)
    assert (edge[GROUNDED], edge[Y] < -2, edge[FALL_SPEED] > 8) == (0, True, True)
    assert slide[[X, Z]] == pytest.approx([-15 - 6 * np.sin(0.5), wall[Z]], abs=0.05)


def test_a_jump_peaks_by_gravity_or_at_the_ceiling(sketch):
    sketch.floor()
    sketch.box("Ceiling", (4, 1, 4), (10, 2.8, 0))
    with sketch.pilots(count=2) as pilots:
        place(pilots, (0, 0, 0, 0), (10, 0, 0, 0))
        flight = np.concatenate([play(pilots, (0, 0, 0, 1)), play(pilots, STAND, 50)])
    assert flight[:, :, Y].max(axis=0) == pytest.approx([1.167, 0.5], abs=0.02)
    assert flight[-1][:, [Y, FALL_SPEED, GROUNDED]] == pytest.approx(np.array([[0, 0, 1]] * 2), abs=0.01)


def test_hazards_are_felt_over_a_whole_decision_and_areas_stop_nothing(sketch):
    sketch.floor()
    sketch.node("Traps", group="anna_hazard")
    sketch.box("Traps/Fire", (2, 2, 0.5), (0, 1, -2), "Area")
    sketch.box("Lava", (2, 1, 2), (5, -0.49, -2), group="anna_hazard")
    sketch.box("Ghost", (2, 2, 0.5), (10, 1, -2), group="anna_hazard", collision_layer=0, collision_mask=0)
    sketch.box("Trigger", (2, 2, 0.5), (15, 1, -2), "Area")
    with sketch.pilots(count=4, repeat=60, body=replace(BODY, collision_mask=2**32 - 1)) as pilots:
        start = place(pilots, *[(x, 0, 0, 0) for x in (0, 5, 10, 15)])
        through, beyond = play(pilots, WALK, 2)
    assert start[:, RAYS].tolist() == [1] * 4
    assert through[:, HAZARD].tolist() == [1, 1, 1, 0]
    assert through[:, Z] == pytest.approx(-6, abs=0.01)
    assert not beyond[:, HAZARD].any()


def test_the_world_runs_exactly_repeat_ticks_a_decision_at_its_own_rate(sketch):
    sketch.settings += "common/physics_fps=50\ncommon/physics_ticks_per_second=50\n"
    sketch.floor()
    approach = "func _physics_process(delta):\n    transform.origin.z += delta\n"
    sketch.box("Press", (40, 4, 1), (0, 2, -9), code=approach)
    with sketch.pilots(repeat=5) as pilots:
        assert (place(pilots, (0, 0, 0, 0)) == place(pilots, (0, 0, 0, 0))).all()
        senses = play(pilots, (0, 1, 0, 0), 4)[:, 0]
    assert np.diff(senses[:, RAYS] * 10) == pytest.approx(-0.1, abs=0.008)
    assert np.diff(senses[:, X]) == pytest.approx(0.1, abs=0.001)


def test_games_agree_and_inactive_pilots_keep_still(sketch):
    sketch.floor()
    sketch.box("Pillar", (1, 4, 1), (0, 2, -2))
    controls = np.random.default_rng(0).uniform([0, -2, -3, 0], [8, 2, 3, 0.6], (40, 3, 4))
    with ExitStack() as stack:
        games = launch_pilots(sketch.launch(), BODY, games=2, count=3, repeat=2)
        starts = [place(stack.enter_context(closing(game)), *[(0, 0, 0, 0)] * 3) for game in games]
        for decision in controls:
            for game in games:
                game.drive(decision, np.array([True, False, True]))
            first, second = (game.sense() for game in games)
        games[0].drive(controls[0], np.zeros(3, bool))
        assert (games[0].sense() == first).all()
        assert games[0].place(np.zeros(0, int), np.zeros((0, 4))).shape == (0, first.shape[1])
    assert first.dtype == np.float32
    assert (first == second).all()
    assert (first == starts[0]).all(axis=1).tolist() == [False, True, False]
