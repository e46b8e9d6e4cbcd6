import logging

import numpy as np
import pytest
import warp as wp

from anna.nav.episodes.body import make_body
from anna.nav.level import Player, Surface
from anna.nav.pilot import GROUNDED, HAZARD, RAYS, YAW, X, Y, Z
from anna.nav.settings import PilotSettings
from anna.nav.twin.pilots import TwinPilots
from anna.nav.twin.world import DeviceWorld
from tests.nav.levels import box, floor, level


def play(baked, controls, ticks, start=(0, 0, 0, 0), **settings):
    """The senses of one pilot at the start and after each tick."""
    body = make_body(PilotSettings(**settings))
    pilots = TwinPilots(DeviceWorld(baked, body), body, count=1, repeat=1)
    senses = [pilots.place(np.array([0]), np.array([start], np.float32))[0]]
    for _ in range(ticks):
        pilots.drive(np.array([controls], np.float32), np.array([True]))
        senses.append(pilots.sense()[0])
    return np.array(senses)


def test_forward_is_minus_z_and_a_left_turn_faces_minus_x():
    assert play(level(floor()), (6, 0, 0, 0), 60)[-1, :3] == pytest.approx([0, 0, -6], abs=1e-3)
    assert play(level(floor()), (0, 0, np.pi / 2, 0), 60)[-1, YAW] == pytest.approx(np.pi / 2, abs=1e-4)
    turned = play(level(floor()), (6, 0, 0, 0), 60, start=(0, 0, 0, np.pi / 2))
    assert turned[-1, :3] == pytest.approx([-6, 0, 0], abs=1e-3)


def test_it_slides_along_a_wall():
    end = play(level(floor(), box((0, 2, -3), (30, 4, 1))), (5, 5, 0, 0), 60)[-1]
    assert end[:3] == pytest.approx([5, 0, -2.1], abs=0.01)


@pytest.mark.parametrize("speed", [9, 100])
def test_no_wall_is_thin_enough_to_pass(speed):
    senses = play(level(floor(), box((0, 2, -3), (30, 4, 0.01))), (speed, 0, 0, 0), 60)
    assert senses[:, Z].min() == pytest.approx(-2.595, abs=0.01)


def test_a_long_fall_does_not_pass_a_thin_floor():
    senses = play(level(box((0, -0.005, 0), (9, 0.01, 9))), (0, 0, 0, 0), 300, start=(0, 120, 0, 0))
    assert senses[-1, Y] == pytest.approx(0, abs=1e-3)
    assert senses[-1, GROUNDED]


@pytest.mark.parametrize(("height", "climbs"), [(0.35, True), (0.5, False)])
def test_it_climbs_steps_up_to_its_step_height(height, climbs):
    end = play(level(floor(), box((0, height / 2, -7), (9, height, 10))), (5, 0, 0, 0), 60)[-1]
    assert end[Y] == pytest.approx(height * climbs, abs=1e-3)


@pytest.mark.parametrize(("degrees", "climbs"), [(30, True), (60, False)])
def test_it_climbs_slopes_up_to_its_limit(degrees, climbs):
    end = play(level(floor(), box((0, 0, -3), (9, 0.01, 20), pitch=degrees)), (5, 0, 0, 0), 90)[-1]
    assert end[Y] == pytest.approx(4.5 * np.tan(np.radians(degrees)) * climbs, abs=0.02)


def test_a_jump_reaches_its_height_unless_there_is_a_ceiling():
    assert play(level(floor()), (0, 0, 0, 1), 30, jump_height=1.5)[:, Y].max() == pytest.approx(1.5, abs=0.07)
    roofed = level(floor(), box((0, 2.8, 0), (9, 1, 9)))
    assert play(roofed, (0, 0, 0, 1), 30)[:, Y].max() == pytest.approx(0.5, abs=0.01)


def test_only_the_layers_of_the_mask_stop_it():
    baked = level(floor(), box((0, 2, -3), (30, 4, 1), layer=2))
    assert play(baked, (5, 0, 0, 0), 60)[-1, Z] == pytest.approx(-5, abs=0.01)
    assert play(baked, (5, 0, 0, 0), 60, collision_mask=3)[-1, Z] == pytest.approx(-2.1, abs=0.01)


def test_a_hazard_is_felt_from_its_edge_to_deep_inside():
    senses = play(level(floor(), box((0, 2, -8), (9, 9, 10), layer=0, hazard=True)), (6, 0, 0, 0), 80)
    assert not senses[:25, HAZARD].any()
    assert senses[27:, HAZARD].all()


@pytest.mark.parametrize(("surface", "free"), [(0, 1.0), (Surface.TWO_SIDED, 0.5)])
def test_rays_hit_the_back_of_a_face_only_where_the_engine_does(surface, free):
    facing_away = np.array([[(-9, -9, -6), (0, 9, -6), (9, -9, -6)]], float), 1, surface
    assert play(level(floor(), facing_away), (0, 0, 0, 0), 0)[0, RAYS] == pytest.approx(free)


def test_inactive_pilots_stay_where_they_are():
    body = make_body(PilotSettings())
    pilots = TwinPilots(DeviceWorld(level(floor()), body), body, count=2, repeat=4)
    pilots.place(np.arange(2), np.zeros((2, 4), np.float32))
    pilots.drive(np.array([[0, 6, 0, 0]] * 2, np.float32), np.array([True, False]))
    assert pilots.sense()[:, X] == pytest.approx([0.4, 0])


def test_the_pilot_takes_the_players_measures_unless_told_otherwise():
    player = Player(feet=(0, 0, 0), radius=0.3, height=1.2, collision_mask=6)
    body = make_body(PilotSettings(), player)
    assert (body.radius, body.height, body.collision_mask, body.step_height) == (0.3, 1.2, 6, 0.3)
    assert make_body(PilotSettings(height=2), player).height == 2


def test_a_compile_is_announced_once(tmp_path, monkeypatch, caplog):
    baked = level(floor())
    play(baked, (0, 0, 0, 0), 0)
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path))
    with caplog.at_level(logging.INFO, "anna"):
        caplog.clear()
        play(baked, (0, 0, 0, 0), 0)
        play(baked, (0, 0, 0, 0), 0)
    assert caplog.text.count("Compiling") == 1


def test_where_warp_has_no_cuda_the_twin_runs_on_the_cpu_and_says_so(caplog, monkeypatch):
    monkeypatch.setattr(wp, "is_cuda_available", lambda: False)
    assert DeviceWorld(level(floor()), make_body(PilotSettings()), "cuda").device == "cpu"
    assert "the twin runs on the CPU" in caplog.text
