"""The roadmap, the routes over it, and what an agent sees of them."""

import numpy as np
import pytest
from scipy.sparse.csgraph import breadth_first_order

from anna.core.errors import InputError
from anna.nav.episodes.layout import ROUTE, layout_of
from anna.nav.episodes.referee import Referee
from anna.nav.generating.generate import generate
from anna.nav.level import Player
from anna.nav.levels.actors import Actor, Kind
from anna.nav.paths.moves import graph_of, led_to
from anna.nav.pilot import GROUNDED, RAYS, X, Y, Z, sense_width
from anna.nav.planning.roadmap import Arrival
from anna.nav.settings import TaskSettings
from anna.nav.task import Rules
from tests.nav.levels import TwinScene, box, floor, level, metres_to_goal, rules_for, shuttle, with_actors

MEASURED = {"player": Player((0, 0, 0), 0.4, 1.8, 1), "movement": {"walk_speed": 5.0}}
YARD, LEDGE, LIFT = floor(16), box((0, 7.5, -12), (8, 1, 8)), box((0, -0.2, -6.5), (3, 0.5, 3))
UP_THE_LEDGE = {"spawns": [(0, 0, 0)], "targets": [(0, 8, -14)]}


def route(rules, start):
    """The points from `start` to the first goal."""
    directions, roadmap = rules.directions, rules.roadmap
    points = [roadmap.places[roadmap.grid.nearest(np.array([start], np.float32), 1.0)[0]]]
    while points[-1] != directions.ends[0]:
        points.append(directions.nexts[0, points[-1]])
    return np.array(points)


def standing_at(rules, feet, top=()):
    senses = np.ones((1, sense_width(rules.body, rules.level)), np.float32)
    senses[0, :RAYS], senses[0, senses.shape[1] - len(top) :] = (*feet, 0, 0, 1, 0), top
    return senses


def guided(rules, *senses):
    """What a pilot is shown at each of `senses`: its distance, the height of its landing, and its numbers."""
    referee, chosen, shown = Referee(rules, 1), np.ones(1, bool), []
    referee.draw(chosen)
    for each in senses:
        referee.judge(each, chosen)
        obs = referee.obs[0].copy()
        rise = obs[21] / (1 - abs(obs[21])) * (rules.body.rise + rules.body.step_height)
        shown.append((referee.episodes["distance"][0], each[0, Y] + rise, obs))
    return shown


@pytest.mark.parametrize("number", range(1, 6))
def test_the_roadmap_is_small_and_leads_wherever_the_survey_does(number):
    plan = generate(number)
    rules = Rules.for_level(plan.level(), plan.pilot, TaskSettings(), 4, 0, ROUTE)
    roadmap, paths = rules.roadmap, rules.routes.walkable.paths
    graph = graph_of([(*roadmap.edges.T, roadmap.costs)], len(roadmap.points))
    for start in np.random.default_rng(0).choice(len(roadmap.grid.points), 10):
        reached = breadth_first_order(graph, roadmap.places[start], return_predecessors=False)
        assert np.isin(roadmap.places[led_to(paths, np.array([start]))], reached).all()
    assert len(roadmap.edges) < paths.nnz / 5
    assert roadmap.weights.min() >= 1


@pytest.mark.parametrize(("gap", "is_direct"), [(2.0, True), (5.6, False)])
def test_a_route_takes_an_easy_leap_and_goes_around_one_with_no_margin(gap, is_direct):
    far = -10 - gap
    parts = floor(10), box((0, -0.5, far), (10, 1, 10)), box((12, -0.5, far / 2), (3, 1, -far + 3))
    links = [box((8, -0.5, z), (8, 1, 3)) for z in (0, far)]
    rules = rules_for(level(*parts, *links, spawns=[(0, 0, 0)], targets=[(0, 0, far)]), layout=ROUTE)
    assert metres_to_goal(rules, (0, 0, 0)) < 20  # the leap can be made
    points = route(rules, (0, 0, 0))
    assert (rules.directions.points[points, X].max() < 4) == is_direct


def test_a_route_goes_through_the_door():
    walls = box((-4.5, 1.5, 0), (11, 3, 0.2)), box((6.25, 1.5, 0), (7.5, 3, 0.2))
    rules = rules_for(level(floor(20), *walls, spawns=[(-7, 0, 5)], targets=[(-7, 0, -5)]), layout=ROUTE)
    points = rules.directions.points[route(rules, (-7, 0, 5))]
    (at,) = np.flatnonzero(np.diff(np.sign(points[:, Z])))
    assert 1 < np.interp(0, points[[at + 1, at], Z], points[[at + 1, at], X]) < 2.5


def test_a_route_goes_around_the_low_side_of_a_step():
    step = box((0, 0.3, 0), (12, 0.6, 0.6))  # too high to climb, and too low to hide the floor beyond
    baked = level(floor(20), step, spawns=[(0, 0, 3)], targets=[(0, 0, -3)])
    rules = rules_for(baked, jump_height=0, layout=ROUTE)
    points = rules.directions.points[route(rules, (0, 0, 3))]
    at = np.flatnonzero(np.diff(np.sign(points[:, Z])))[0]
    assert abs(np.interp(0, points[[at + 1, at], Z], points[[at + 1, at], X])) > 6


def test_a_fast_body_crosses_stepping_stones_one_by_one():
    stones = [box((0, -0.5, z), (1.5, 1, 1.5)) for z in (-8, -11.5, -15)]
    baked = level(
        floor(10), *stones, box((0, -0.5, -23), (10, 1, 10)), spawns=[(0, 0, 0)], targets=[(0, 0, -23)]
    )
    rules = rules_for(baked, sprint_speed=16, acceleration=8, layout=ROUTE)
    points = route(rules, (0, 0, 0))
    assert np.isfinite(rules.directions.costs[0, points[0]])
    assert np.abs(np.diff(rules.directions.points[points, Z])).max() < 7


def test_a_drop_is_aimed_clear_of_its_edge():
    baked = level(floor(20), box((0, 3.5, 0), (6, 1, 6)), spawns=[(0, 4, 0)], targets=[(0, 0, 0)])
    rules = rules_for(baked, layout=ROUTE)
    points = route(rules, (0, 4, 0))
    (landing,) = rules.directions.points[points[rules.directions.is_landing[points]]]
    assert np.abs(landing[[X, Z]]).max() > 3 + rules.body.radius


def test_a_ride_up_is_progress_all_the_way():
    rules = rules_for(with_actors([YARD, LEDGE], {shuttle((0, 8, 0)): LIFT}, **UP_THE_LEDGE), layout=ROUTE)
    riding = [standing_at(rules, (0, y, -6.5), (0, y, -6.5)) for y in (1.5, 3, 4.5, 6)]
    shown = guided(rules, standing_at(rules, (0, 0, -3), (0, 6, -6.5)), *riding)
    distances, landings, obs = map(np.array, zip(*shown, strict=True))
    assert landings == pytest.approx([6, 8, 8, 8, 8], abs=1e-3)
    assert obs[0, 30] > 4 / (4 + 2)  # the lift is more than 4 m from where it is boarded
    assert obs[:, 43].tolist() == [0, 1, 1, 1, 1]  # aboard
    assert (np.diff(distances) < 0).all()


def test_a_pad_moves_the_route_on_in_mid_air():
    pad = {Actor(name="Pad", kind=Kind.JUMP_PAD, vector=(0, 20, 0)): box((0, 0, -6), (2, 0.6, 2), layer=0)}
    rules = rules_for(with_actors([YARD, box((0, 4, -12), (8, 8, 8))], pad, **UP_THE_LEDGE), layout=ROUTE)
    before, thrown = (standing_at(rules, (0, 0, -4)) for _ in range(2))
    thrown[0, : GROUNDED + 1] = 0, 1, -4.7, 0, -19.5, 0
    (_, low, _), (_, high, _) = guided(rules, before, thrown)
    assert low < 2 and high == pytest.approx(8, abs=1e-3)
    assert (rules.roadmap.arrivals == Arrival.STOP).sum() == 1


def test_an_agent_sees_the_same_wherever_the_level_lies():
    def seen(x, y):
        parts = box((x, y - 0.5, 0), (10, 1, 10)), box((x, y, -12), (10, 1, 10))
        scene = TwinScene(level(*parts, spawns=[(x, y, 0)], targets=[(x, y + 0.5, -12)]), 4, layout=ROUTE)
        steps = [scene.reset(0), *(scene.step(np.full(4, action)) for action in (2, 3, 10, 2))]
        assert all(scene.observation_space.contains(row) for step in steps for row in step.obs)
        return np.array([step.obs for step in steps])

    assert seen(0, 0) == pytest.approx(seen(480, 240), abs=0.01)


def test_a_layout_of_a_newer_anna_is_refused():
    with pytest.raises(InputError, match="Upgrade anna"):
        layout_of({"layout": {"name": "route", "version": 2}})
