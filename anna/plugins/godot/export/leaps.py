"""Chooses the few leaps of a roadmap that a navigation mesh needs as links."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from anna.nav.levels.triggers import triggers_of
from anna.nav.paths.moves import graph_of, led_to
from anna.nav.pilot import Y
from anna.nav.planning.directions import last_points
from anna.nav.planning.roadmap import Arrival
from anna.nav.task import Rules

_DETOUR, _SPARE = 2.0, 30.0  # a leap is needless if another way is at most 2 times as long, plus 30 m
_LEAST_AREA = 12.0  # square metres; a smaller floor matters only as a way on, or for a target
_LEAST_LENGTH = 2.5  # the same from the side, in metres
_SAME_SPOT = 2.5  # metres between the ends of two leaps that are each other's way back


@dataclass(frozen=True)
class Leap:
    start: np.ndarray
    end: np.ndarray
    kind: str  # jump, drop, pad or teleporter
    price: float  # of its risk, in metres
    is_two_way: bool = False


def useful_leaps(rules: Rules) -> list[Leap]:
    """The leaps between floors that join what nothing else does, or save a long detour. Safe ones win."""
    roadmap = rules.roadmap
    points, edges, costs = roadmap.points, roadmap.edges, roadmap.costs
    is_aground = (roadmap.platforms[edges] == 0).all(axis=1)
    whole = graph_of([(edges[:, 0], edges[:, 1], costs)], len(points))
    is_reached = led_to(whole, roadmap.places[rules.routes.region])
    edges, costs = edges[is_aground & is_reached[edges[:, 0]]], costs[is_aground & is_reached[edges[:, 0]]]
    lengths = np.linalg.norm(points[edges[:, 1]] - points[edges[:, 0]], axis=1) + 0.01
    # The way into a pad is no link, since an agent need only walk there.
    is_leap = (roadmap.arrivals[edges[:, 1]] == Arrival.LEAP) & (roadmap.triggers[edges[:, 1]] == 0)
    is_used, prices = ~is_leap, np.maximum(costs - lengths, 0)
    graph = graph_of([(*edges[is_used].T, lengths[is_used])], len(points))
    floors = connected_components(graph, directed=False)[1]
    candidates = np.flatnonzero(is_leap)
    candidates = candidates[_lead_somewhere(rules, floors, edges[candidates])]
    candidates = candidates[np.argsort(costs[candidates] + prices[candidates], kind="stable")]
    # A take-off has one edge in and a landing one edge out, which join them to the floor's own points.
    before, after = np.arange(len(points)), np.arange(len(points))
    before[edges[is_used, 1]], after[edges[is_used, 0]] = edges[is_used].T
    before = np.where(roadmap.triggers > 0, np.arange(len(points)), before)

    leaps = []
    for number in candidates:
        (start, end), limit = edges[number], _DETOUR * lengths[number] + _SPARE
        if is_used[number] or np.isfinite(dijkstra(graph, indices=before[start], limit=limit)[after[end]]):
            continue
        leap = Leap(points[start], points[end], _kind(rules, start, end), float(prices[number]))
        back = edges[candidates, ::-1]
        is_back = (np.linalg.norm(points[back] - points[edges[number]], axis=2) < _SAME_SPOT).all(axis=1)
        is_back &= (floors[back] == floors[edges[number]]).all(axis=1) & ~is_used[candidates]
        is_back &= (roadmap.triggers[back[:, 1]] == 0) & (roadmap.triggers[start] == 0)
        is_back &= candidates != number
        if len(backs := candidates[is_back][:1]):  # each direction starts where it is known to work
            price = max(leap.price, float(prices[backs[0]]))
            leap = replace(leap, end=points[edges[backs[0], 0]], kind="jump", price=price, is_two_way=True)
        leaps.append(leap)
        is_used[[number, *backs]] = True
        graph = graph_of([(*edges[is_used].T, lengths[is_used])], len(points))
    return leaps


def _lead_somewhere(rules: Rules, floors: np.ndarray, leaps: np.ndarray) -> np.ndarray:
    """Return a mask of the leaps that have no end on a small dead end, such as the top of a crate."""
    roadmap, ends = rules.roadmap, floors[leaps]
    nodes = np.bincount(floors[roadmap.places[: len(roadmap.grid.points)]], minlength=floors.max() + 1)
    is_side, cell = rules.level.view.is_side, roadmap.grid.cell
    matters = nodes * cell >= _LEAST_LENGTH if is_side else nodes * cell**2 >= _LEAST_AREA
    for target in rules.routes.targets:
        matters[floors[last_points(roadmap, target)]] = True
    matters[floors[roadmap.places[rules.routes.reach.spawns]]] = True
    is_kept = np.ones(len(leaps), bool)
    while True:
        pairs = np.unique(np.sort(ends[is_kept & (ends[:, 0] != ends[:, 1])]), axis=0)
        is_dead = ~matters & (np.bincount(pairs.ravel(), minlength=len(matters)) < 2)
        if not (dropped := is_kept & is_dead[ends].any(axis=1)).any():
            return is_kept
        is_kept &= ~dropped


def _kind(rules: Rules, start: int, end: int) -> str:
    roadmap, body = rules.roadmap, rules.body
    if trigger := roadmap.triggers[start]:
        return "teleporter" if triggers_of(rules.level)[trigger - 1].teleports else "pad"
    way = roadmap.points[end] - roadmap.points[start]
    falls = -way[Y] > body.step_height
    walked_off = rules.sprint_speed / 2 * np.sqrt(2 * abs(way[Y]) / body.gravity)
    return "drop" if falls and np.hypot(*way[::2]) < walked_off + 2 * body.radius else "jump"
