"""Platforms, conveyors and triggers in the twin, and the paths that use them."""

from itertools import groupby

import numpy as np
import pytest

from anna.core.errors import InputError
from anna.nav.episodes.body import PLATFORM, make_body
from anna.nav.level import Level, Player
from anna.nav.levels.actors import Actor, Kind
from anna.nav.pilot import GROUNDED, HAZARD, RAYS, X, Y, Z
from anna.nav.settings import PilotSettings
from anna.nav.task import Task
from anna.nav.twin.pilots import TwinPilots
from anna.nav.twin.world import DeviceWorld
from tests.godot.levels import STAND, place, play
from tests.nav.levels import box, floor, level, rules_for, shuttle, with_actors

MEASURED = {"player": Player((0, 0, 0), 0.4, 1.8, 1), "movement": {"walk_speed": 5.0}}
YARD, LEDGE = floor(16), box((0, 7.5, -12), (8, 1, 8))
LIFT = box((0, -0.2, -6.5), (3, 0.5, 3))
FAR_ISLAND = box((0, -0.5, -40), (8, 1, 8))


def pilots_in(baked, count=1, **settings):
    body = make_body(PilotSettings(**settings))
    return TwinPilots(DeviceWorld(baked, body), body, count, repeat=1)


def area(kind, at, vector=(0, 0, 0)):
    return {Actor(name=f"{kind}{at}", kind=kind, vector=vector): box(at, (1.5, 0.6, 1.5), layer=0)}


def heights_of_goals(baked, **pilot):
    return set(rules_for(baked, **pilot).routes.goals[:, Y].round().tolist())


def test_acceleration_and_air_control():
    pilots = pilots_in(level(floor(60)), acceleration=10, air_control=0.2)
    place(pilots, (0, 0, 0, 0))
    assert -play(pilots, (5, 0, 0, 0), 60)[-1, 0, Z] == pytest.approx(5 - 5**2 / 20, abs=0.06)
    place(pilots, (0, 0, 0, 0))
    play(pilots, (0, 0, 0, 1))
    assert -play(pilots, (5, 0, 0, 0), 30)[-1, 0, Z] == pytest.approx(2 * 0.5**2 / 2, abs=0.02)


def test_an_air_jump_is_taken_at_the_top_and_comes_back_on_landing():
    pilots = pilots_in(level(floor()), air_jumps=1, air_jump_height=0.5)
    place(pilots, (0, 0, 0, 0))
    senses = play(pilots, (0, 0, 0, 1), 70)[:, 0]
    assert senses[:, Y].max() == pytest.approx(1.5, abs=0.1)
    assert [state for state, _ in groupby(senses[:, GROUNDED])] == [-1, 0, 1, -1]


def test_a_platform_carries_the_pilot_and_is_sensed():
    pilots = pilots_in(with_actors([floor(y=-9)], {shuttle((6, 2, 0)): box((0, -0.25, 0), (3, 0.5, 3))}))
    place(pilots, (1, 0, 0, 0))
    senses = play(pilots, STAND, 480)[:, 0]
    assert senses[239, :3] == pytest.approx((7, 2, 0), abs=0.05)
    assert senses[-1, :3] == pytest.approx((1, 0, 0), abs=0.05)
    assert senses[5:, PLATFORM:] - senses[5:, :3] == pytest.approx(np.tile((-1, 0, 0), (475, 1)), abs=0.05)


def test_each_episode_meets_a_platform_at_its_own_phase_and_rays_see_it():
    baked = with_actors([floor()], {shuttle((0, 0, -8)): box((0, 1.5, -2), (3, 3, 1))})
    pilots = pilots_in(baked, 64)
    senses = pilots.place(np.arange(64), np.array([(0, 0, 0, n / 1000) for n in range(64)], np.float32))
    ahead = -senses[:, PLATFORM + Z]
    assert np.histogram(ahead, 4, (2, 10))[0].min() >= 5
    assert 12 * senses[:, RAYS] == pytest.approx(ahead - 0.5, abs=0.05)


def test_a_lift_that_comes_down_on_a_pilot_crushes_it_and_carries_its_rider():
    baked = with_actors([YARD], {shuttle((0, 4, 0), 4): LIFT})
    for feet, is_crushed in (((0, 0, -6.5), True), ((0, 4.05, -6.5), False), ((3, 0, -6.5), False)):
        pilots = pilots_in(baked, 64)
        poses = np.column_stack((np.tile(feet, (64, 1)), np.linspace(0, 3, 64)))
        is_up = pilots.place(np.arange(64), poses)[:, PLATFORM + Y] > 3.8
        hurt = np.zeros(64, bool)
        for _ in range(300):
            pilots.drive(np.zeros((64, 4), np.float32), is_up)
            hurt |= pilots.sense()[:, HAZARD] > 0
        assert is_up.any() and (hurt[is_up] == is_crushed).all()


def test_a_platform_on_another_layer_is_passed_through():
    pilots = pilots_in(with_actors([floor()], {shuttle((0, 1, 0)): box((0, 1, -2), (3, 3, 1), layer=2)}))
    place(pilots, (0, 0, 0, 0))
    assert play(pilots, (5, 0, 0, 0), 60)[-1, 0, Z] == pytest.approx(-5, abs=0.01)


def test_a_conveyor_carries_the_pilot_and_no_path_runs_against_a_faster_one():
    belt = {Actor(name="Belt", kind=Kind.CONVEYOR, vector=(0, 0, 6)): box((0, -0.5, -22), (4, 1, 28))}
    baked = with_actors([YARD, FAR_ISLAND], belt, **MEASURED)
    pilots = pilots_in(baked)
    place(pilots, (0, 0, -30, 0))
    assert play(pilots, STAND, 60)[-1, 0, Z] == pytest.approx(-24, abs=0.15)
    assert rules_for(baked, jump_height=0).routes.goals[:, Z].min() < -36
    assert rules_for(baked, jump_height=0, sprint_speed=5).routes.goals[:, Z].min() > -10


def test_a_kill_zone_is_a_hazard_and_a_passer_by_is_left_out():
    foe = {Actor(name="Foe", kind=Kind.PASSER_BY): box((0, 1, -2), (2, 2, 1))}
    pilots = pilots_in(with_actors([floor()], foe | area(Kind.KILL_ZONE, (0, 0, -6))))
    place(pilots, (0, 0, 0, 0))
    senses = play(pilots, (5, 0, 0, 0), 70)[:, 0]
    assert senses[senses[:, HAZARD].argmax(), Z] == pytest.approx(-4.9, abs=0.15)


def test_goals_lie_up_a_lift_unless_the_pilot_does_not_ride():
    baked = with_actors([YARD, LEDGE], {shuttle((0, 8, 0)): LIFT}, **MEASURED)
    assert heights_of_goals(baked) == {0, 8}
    assert heights_of_goals(baked, interacts=False) == {0}


def test_goals_lie_on_a_narrow_ledge_up_a_lift_in_the_middle_of_the_level():
    lift, beam = box((0, -0.2, 0), (3, 0.5, 3)), box((0, 11.5, -3), (0.6, 1, 3))
    assert heights_of_goals(with_actors([floor(10), beam], {shuttle((0, 12, 0)): lift}, **MEASURED)) == {
        0,
        12,
    }


def test_paths_change_from_one_platform_to_another():
    ferries = {
        shuttle((0, 0, -10), 6, "First"): box((0, -0.25, -10), (3, 0.5, 3)),
        shuttle((0, 0, 10), 6, "Second"): box((0, -0.25, -34), (3, 0.5, 3)),
    }
    baked = with_actors([YARD, FAR_ISLAND], ferries, **MEASURED)
    assert rules_for(baked, sprint_speed=5).routes.reach.reached.all()
    baked = with_actors([YARD, FAR_ISLAND], dict(list(ferries.items())[:1]), **MEASURED)
    assert not rules_for(baked, sprint_speed=5).routes.reach.reached.all()


def test_a_jump_pad_leads_to_a_ledge_and_on_to_the_next_pad():
    pads = area(Kind.JUMP_PAD, (0, 0, -4), (0, 20, 0)) | area(Kind.JUMP_PAD, (0, 8, -14), (0, 20, 0))
    baked = with_actors([YARD, LEDGE, box((0, 15.5, -22), (8, 1, 8))], pads, **MEASURED)
    assert heights_of_goals(baked) == {0, 8, 16}
    pilots = pilots_in(baked)
    place(pilots, (0, 0, -4, 0))
    assert play(pilots, STAND, 100)[:, 0, Y].max() == pytest.approx(10, abs=0.2)


def test_a_teleporter_is_a_path_and_the_one_at_its_far_end_waits():
    doors = area(Kind.TELEPORTER, (5, 0, 0), (0, 0, -40)) | area(Kind.TELEPORTER, (0, 0, -40), (5, 0, 0))
    baked = with_actors([YARD, FAR_ISLAND], doors, **MEASURED)
    assert rules_for(baked).routes.reach.playable.all()
    pilots = pilots_in(baked)
    place(pilots, (3, 0, 0, 0))
    play(pilots, (0, 5, 0, 0), 15)
    assert play(pilots, STAND, 30)[-1, 0, Z] == -40


def test_a_teleport_across_the_goal_does_not_reach_it():
    baked = with_actors(
        [floor(60)], area(Kind.TELEPORTER, (0, 0, 0), (20, 0, 0)), spawns=[(-2, 0, 0)], targets=[(10, 0, 0)]
    )
    rules = rules_for(baked)
    task = Task(TwinPilots(DeviceWorld(baked, rules.body), rules.body, 1, 4), rules)
    task.reset(0)
    task.pilots.place(np.arange(1), np.array([(-2, 0, 0, 0)], np.float32))
    for _ in range(6):
        task.send(np.array([(0, 5, 0, 0)], np.float32))
        assert not task.receive().success.any()
    assert task.feet[0, X] > 20


def test_a_bake_keeps_its_actors_and_refuses_broken_ones(tmp_path):
    baked = with_actors(
        [YARD], {shuttle((0, 8, 0)): LIFT} | area(Kind.JUMP_PAD, (3, 0, 3), (0, 9, 0)), **MEASURED
    )
    baked.save(tmp_path / "bake.npz")
    loaded = Level.load(tmp_path / "bake.npz")
    assert (loaded.digest(), loaded.movement) == (baked.digest(), baked.movement)
    assert [actor.kind for actor in loaded.without(Kind.PLATFORM).actors] == [Kind.JUMP_PAD]
    assert loaded.frozen().digest() == level(YARD, LIFT).digest()
    with_actors([YARD], {Actor(name="Lift", kind=Kind.PLATFORM): LIFT}).save(tmp_path / "bake.npz")
    with pytest.raises(InputError, match="tracks of its platforms"):
        Level.load(tmp_path / "bake.npz")
