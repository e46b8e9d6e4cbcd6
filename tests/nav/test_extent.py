"""What counts as a level's floor, and how much of it a result speaks for."""

import numpy as np
import pytest

from anna.nav.level import Player, Surface
from anna.nav.pilot import X, Y, Z
from anna.training.evaluation.episodes import play
from tests.nav.levels import StraightAtTheGoal, TwinScene, box, floor, level, rules_for

WALLS = [
    *(box((x, 2, 0), (1, 4, 21)) for x in (-10, 10)),
    *(box((0, 2, z), (21, 4, 1)) for z in (-10, 10)),
]


def hollow(at, size):
    return box(at, size)[0], 1, Surface(0)


def floor_points(baked, **settings):
    return rules_for(baked, **settings).routes.walkable.grid.points


def test_a_yard_on_a_vast_ground_costs_only_the_yard():
    huts = [box((x, 2, 900), (4, 4, 4)) for x in (-900, 900)] + [box((0, 2, -900), (4, 4, 4))]
    routes = rules_for(level(floor(2000), *WALLS, *huts, spawns=[(0, 0, 0)])).routes
    assert np.abs(routes.walkable.grid.points[:, [X, Z]]).max() < 50
    assert np.abs(routes.goals[:, [X, Z]]).max() < 10


def test_open_ground_is_surveyed_as_far_as_an_episode_goes():
    huts = [box((x, 2, x), (4, 4, 4)) for x in (-900, 900)]
    routes = rules_for(level(floor(2000), *huts, spawns=[(0, 0, 0)]), task={"episode_seconds": 8}).routes
    assert np.abs(routes.walkable.grid.points[:, [X, Z]]).max() == pytest.approx(8 * 9, abs=1)
    assert routes.walkable.at_limit.any()


def test_bare_ground_is_surveyed_around_what_stands_on_it():
    assert np.abs(floor_points(level(floor(100_000), *WALLS))[:, [X, Z]]).max() == pytest.approx(40.5, abs=1)


def test_wild_triangles_count_for_nothing():
    spike = np.array([[(0, 0, 0), (0, 3.4e38, 1), (1, 0, 0)], [(0, -1e30, 0), (0, -1e30, 1), (1, -1e30, 0)]])
    assert len(floor_points(level(floor(), (spike, 1, Surface.TWO_SIDED)))) == len(
        floor_points(level(floor()))
    )


def test_the_inside_of_a_hollow_mesh_is_no_floor_unless_play_starts_there():
    def has_floor_inside(spawn):
        points = floor_points(level(floor(40), hollow((0, 2, 0), (14, 6, 14)), spawns=[spawn]))
        return bool(((np.abs(points[:, [X, Z]]).max(axis=1) < 6) & (points[:, Y] < 1)).any())

    assert not has_floor_inside((15, 0, 15))
    assert has_floor_inside((0, 0, 0))


def test_the_insides_of_hollow_meshes_that_overlap_are_no_floor():
    stumps = [hollow((x, 2, 0), (8, 6, 8)) for x in (-5, 0, 5)]
    points = floor_points(level(floor(40), *stumps, spawns=[(15, 0, 15)]))
    assert not ((np.abs(points[:, X]) < 8) & (np.abs(points[:, Z]) < 3) & (points[:, Y] < 1)).any()


def test_floor_below_where_the_game_takes_its_player_back_is_no_floor():
    baked = level(floor(20), floor(60, y=-20), player=Player((0, 0, 0), 0.4, 1.8, 1), kill_height=-10)
    assert floor_points(baked)[:, Y].min() == pytest.approx(0, abs=0.01)


def test_coverage_counts_what_is_out_of_reach_and_no_backdrop():
    roof, backdrop = box((16, 5, 0), (10, 1, 10)), box((90, 0, 0), (20, 1, 20))
    baked = level(floor(20), roof, backdrop, spawns=[(0, 0, 8)], targets=[(0, 0, -8), (16, 6, 0)])
    scene = TwinScene(baked, 4, judged=True)
    play(scene, StraightAtTheGoal(), 4, 0, None)
    coverage = scene.coverage()
    assert coverage["floor_area"] == pytest.approx(500, rel=0.03)
    assert coverage["reachable_share"] == pytest.approx(0.8, abs=0.01)
    assert 16 * 1.5 / 500 < coverage["covered_share"] < 16 * 5 / 500
    assert [place["position"] for place in coverage["out_of_reach"]] == [pytest.approx([16, 5.5, 0], abs=0.5)]
    assert "cannot reach 20% of it" in coverage["summary"]
    assert "1 of the 2 targets: anna_target 2." in coverage["summary"]
