"""2D levels with no engine: their outlines, their units, and the ways that the survey finds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna import InputError
from anna.godot.baking.cycles import find_track
from anna.nav.episodes.body import make_body
from anna.nav.episodes.layout import ROUTE_2D
from anna.nav.episodes.units import LENGTHS
from anna.nav.generating.blueprint_2d import Blueprint2D, Mover, disc, rectangle
from anna.nav.generating.generate import generate_2d
from anna.nav.level import Level
from anna.nav.levels.outlines import edges_around, merged, rescaled
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.view import View
from anna.nav.paths.extent import plan_survey
from anna.nav.paths.grid import Grid
from anna.nav.pilot import CONTROL_WIDTH, HAZARD
from anna.nav.planning.roadmap import Arrival
from anna.nav.settings import PilotSettings, TaskSettings
from anna.nav.task import Rules
from anna.nav.twin.pilots import TwinPilots
from anna.nav.twin.world import DeviceWorld

PILOT = PilotSettings(radius=0.35, height=1, walk_speed=6, sprint_speed=6, jump_height=2.5, gravity=30)
CELLS = st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=1, max_size=60)


def side_view(*solids, **parts):
    return Blueprint2D("", PILOT, View("side"), solids=[rectangle(-8, -1, 4, 0), *solids], **parts)


def rules_of(plan, **task):
    return Rules.for_level(plan.level(), plan.pilot, TaskSettings(**task), 4, 0, ROUTE_2D)


def reaches(plan, x, y):
    routes = rules_of(plan).routes
    return np.linalg.norm(routes.walkable.points[routes.region] - (x, y, 0), axis=1).min() < 0.5


@given(CELLS, st.sampled_from([((1, 0), (0, 1)), ((1, 0.5), (-1, 0.5)), ((0, 0.3), (0.3, 0))]))
def test_joining_tiles_keeps_their_area_and_leaves_a_closed_outline(cells, axes):
    edges = merged(edges_around(np.array([rectangle(x, y, x + 1, y + 1) for x, y in cells]) @ axes))
    (ax, ay), (bx, by) = edges.transpose(1, 2, 0)
    assert (ax * by - ay * bx).sum() / 2 == pytest.approx(len(cells) * abs(np.linalg.det(axes)))
    assert (edges[:, 1] - edges[:, 0]).sum(axis=0) == pytest.approx([0, 0], abs=1e-9)


def test_a_block_of_tiles_becomes_four_edges():
    tiles = np.array([rectangle(x, y, x + 1, y + 1) for x, y in np.ndindex(30, 20)])
    assert len(merged(edges_around(0.3 * tiles + 100))) == 4


@given(st.integers(0, 1000))
def test_a_tall_grid_finds_the_nearest_floor_of_a_column(seed):
    random = np.random.default_rng(seed)
    columns = np.sort(random.integers(0, 5, 60)) * 3 + 4
    heights = random.uniform(-30, 30, 60).astype(np.float32)
    heights = heights[np.lexsort((-heights, columns))]
    grid = Grid(np.zeros(2), 1.0, (7, 3), np.outer(heights, (0, 1, 0)), columns)
    asked, at = random.integers(0, 21, 200), random.uniform(-31, 31, 200)
    gaps = np.where(columns == asked[:, None], np.abs(heights - at[:, None]), np.inf)
    assert (grid.node_at(asked, at, 0.5) == np.where(gaps.min(axis=1) < 0.5, gaps.argmin(axis=1), -1)).all()


def test_a_jump_goes_through_a_one_way_ledge_but_not_through_a_ceiling():
    ledge = rectangle(-12, 1.8, 8, 2)
    assert reaches(side_view(one_ways=[ledge]), 0, 2)
    assert not reaches(side_view(ledge), 0, 2)


def test_a_ledge_over_the_middle_of_a_floor_is_reached_around_its_end():
    assert reaches(side_view(rectangle(-3, 1.3, -1, 2.3)), -2, 2.3)
    assert not reaches(side_view(rectangle(-3, 1.3, -1, 2.9)), -2, 2.9)


def test_no_floor_is_found_inside_a_solid_that_overlaps_another():
    routes = rules_of(
        side_view(rectangle(10, 0, 20, 10), rectangle(9, 1, 21, 3), rectangle(12, 5, 18, 6))
    ).routes
    x, y, _ = routes.walkable.points.T
    assert set(y[(x > 11) & (x < 19)].round()) == {10}


def test_a_hall_is_surveyed_up_to_its_long_walls():
    sides = (0, 0, 160, 1), (0, 160, 160, 161), (-1, 0, 0, 161), (160, 0, 161, 161)
    plan = Blueprint2D("", PILOT, View("top-down"), (80, 80), [rectangle(*each) for each in sides])
    level = plan.level()
    extent = plan_survey(level, make_body(PILOT, view=level.view), 200).stages[-1]
    assert (*extent.low, *extent.high) == pytest.approx((0, 0, 161, 161), abs=6)


@pytest.mark.parametrize("view", ["side", "top-down"])
def test_a_hazard_harms_a_pilot_that_is_wholly_inside(view):
    plan = Blueprint2D("", PILOT, View(view), solids=[rectangle(-30, -2, 30, -1)])
    plan.hazards = [rectangle(-20, 0, -10, 10), rectangle(10, 0, 20, 10)]
    body, poses = make_body(PILOT, view=plan.view), np.zeros((2, 4), np.float32)
    poses[:, plan.view.axes] = (15, 5), (0, 5)
    pilots = TwinPilots(DeviceWorld(plan.level(), body), body, 2, 1)
    pilots.place(np.arange(2), poses)
    pilots.drive(np.zeros((2, CONTROL_WIDTH), np.float32), np.ones(2, bool))
    assert pilots.sense()[:, HAZARD].tolist() == [1, 0]


def test_a_ferry_is_no_way_across_if_a_wall_sweeps_its_rider_off():
    ferry = Mover(rectangle(4.1, -0.5, 6, 0), (18, 0), 10)
    shore = rectangle(24.1, -1, 30, 0)
    assert reaches(side_view(shore, movers=[ferry]), 27, 0)
    assert not reaches(side_view(shore, rectangle(13, 0.1, 15, 9), movers=[ferry]), 27, 0)


def test_a_wheel_is_crossed_over_its_top():
    wheel = Mover(disc(np.array([9, -2]), 2, 24), (0, 0), 12, turns=1)
    plan = side_view(rectangle(14, -1, 20, 0), movers=[wheel])
    assert np.abs(platforms_of(plan.level())[0].path - (9, 0, 0)).max() < 0.05
    assert reaches(plan, 17, 0)
    assert not reaches(side_view(rectangle(14, -1, 20, 0)), 17, 0)


def test_a_ride_costs_the_time_that_it_takes():
    lift = Mover(rectangle(4.1, -0.5, 6, 0), (0, 10), 8)
    roadmap = rules_of(side_view(rectangle(6.1, 9, 12, 10), movers=[lift])).roadmap
    is_ride = (roadmap.arrivals[roadmap.edges] == Arrival.STOP).all(axis=1)
    assert roadmap.costs[is_ride].sum() == pytest.approx(8 * PILOT.sprint_speed, rel=0.35)


def test_a_platform_that_flickers_once_in_each_cycle_still_has_a_track():
    poses = np.tile(np.eye(4, 3), (2000, 1, 1))
    poses[:, 3, 1] = 2 * np.sin(np.arange(2000) * np.pi / 100)
    poses[150::200, 3, 0] = np.linspace(2, 1, 10)
    track = find_track(poses, 1.0)
    assert (len(track), np.abs(track[:, 0]).max()) == (200, 0)


@pytest.mark.parametrize("name", LENGTHS)
def test_a_length_names_both_its_units(name):
    text = (PilotSettings.model_fields | TaskSettings.model_fields)[name].description
    assert "pixels" in text
    assert "metres" in text or "m/s" in text


def test_settings_are_in_pixels_and_their_limits_follow_the_scale(tmp_path):
    level = rescaled(side_view().level(), 1 / 4)  # as if the player were four times as small
    level.save(tmp_path / "bake.npz")
    level = Level.load(tmp_path / "bake.npz")
    rules = Rules.for_level(level, PILOT, TaskSettings(goal_radius=0.5), 4, 0, ROUTE_2D)
    assert (rules.body.height, rules.sprint_speed, rules.settings.goal_radius) == (4, 24, 2)
    assert rules.settings.min_separation == 10
    assert np.ptp(level.triangles[..., 0]) == 48
    with pytest.raises(InputError, match=r"sprint_speed is 30, and the most .* is 25"):
        Rules.for_level(level, PILOT.model_copy(update={"sprint_speed": 30}), TaskSettings(), 4, 0)


@pytest.mark.parametrize("number", range(7))
def test_a_random_level_depends_only_on_its_number_and_has_routes(number):
    assert generate_2d(number).level().digest() == generate_2d(number).level().digest()
    assert len(rules_of(generate_2d(number)).routes.goals)
