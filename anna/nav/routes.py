"""Starts and goals, and the distance to each goal along the walkable surface."""

import logging

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, connected_components, dijkstra

from anna.core.errors import InputError
from anna.core.notices import ONCE
from anna.nav.level import Level
from anna.nav.pilot import Body, X, Y, Z
from anna.nav.settings import TaskSettings
from anna.nav.surface import Walkable

log = logging.getLogger(__name__)

MAX_GOALS, MIN_GOALS = 512, 32
_TABLE_ENTRIES = 16_000_000  # goals × nodes: a large level gets fewer goals
_STARTS_PER_GOAL = 256
_SPARE_TIME = 0.2  # the share of an episode that the shortest path at a sprint must leave over


class Routes:
    """A pool of goals drawn from `seed`, each with its starts and its table of path distances."""

    def __init__(
        self, level: Level, walkable: Walkable, body: Body, task: TaskSettings, speed: float, seed: int
    ) -> None:
        self.walkable = walkable
        self._grid = walkable.grid
        self._tolerance = 0.5 * body.height
        random = np.random.default_rng(seed)
        spawns = self._marked(level.spawns, body, "anna_spawn")
        targets = self._marked(level.targets, body, "anna_target")
        self.region = self._region(level, spawns, targets)
        places = self.region[walkable.roomy[self.region]]
        places = places if len(places) else self.region

        count = int(np.clip(_TABLE_ENTRIES // len(self._grid.points), MIN_GOALS, MAX_GOALS))
        goals = random.permutation(targets if len(targets) else places)[:count]
        starts = spawns if len(spawns) else places
        fixed = bool(len(spawns) and len(targets))
        reach = (1 - _SPARE_TIME) * task.episode_seconds * speed
        separation = 0.0 if fixed else self._separation(starts, goals, task.min_separation, reach)
        reverse = walkable.moves.T.tocsr().astype(np.float64)

        self._distances = np.empty((len(goals), len(self._grid.points)), np.float32)
        kept: list[int] = []
        drawn = []
        for goal in goals:
            # The search runs past the farthest start, so that a detour still has a distance.
            distances = dijkstra(reverse, indices=goal, limit=1.25 * reach)
            near = starts[distances[starts] <= reach]
            apart = np.linalg.norm((self._grid.points[near] - self._grid.points[goal])[:, [X, Z]], axis=1)
            usable = near[(apart >= separation) & (distances[near] > task.goal_radius)]
            if len(usable):
                self._distances[len(kept)] = distances
                kept.append(goal)
                drawn.append(random.choice(usable, _STARTS_PER_GOAL))
        if not kept:
            raise _no_route(marked=bool(len(spawns) or len(targets)), reach=reach)
        if len(targets) and len(kept) < len(goals):
            log.warning(
                "No start has a path to %d of the anna_target nodes.", len(goals) - len(kept), extra=ONCE
            )
        self.goals = self._grid.points[kept]
        self._starts = np.array(drawn)
        # Below this, a pilot has left the level. A dip that a path crosses is still part of it.
        on_paths = self._distances[: len(kept)].min(axis=0) <= reach
        self.bottom = float(self._grid.points[on_paths, Y].min()) - 2 * body.height

    def draw(self, seeds: np.ndarray, episodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Goal numbers and start poses. Each depends on its own seed and episode number alone."""
        bits = _mix(_mix(seeds.astype(np.uint64)) + episodes.astype(np.uint64))
        goals = ((bits >> np.uint64(32)) % np.uint64(len(self.goals))).astype(np.intp)
        starts = self._starts[goals, (bits % np.uint64(_STARTS_PER_GOAL)).astype(np.intp)]
        poses = np.empty((len(seeds), 4), np.float32)
        poses[:, :3] = self._grid.points[starts]
        poses[:, 3] = ((bits >> np.uint64(16)) & np.uint64(0xFFFF)) * (2 * np.pi / 0x10000) - np.pi
        return goals, poses

    def distance(self, goals: np.ndarray, feet: np.ndarray) -> np.ndarray:
        """Metres along the surface, or NaN where a point is off it or has no path."""
        nodes, weights = self._grid.around(feet, self._tolerance)
        metres = self._distances.take(goals * self._distances.shape[1] + nodes)
        known = np.isfinite(metres)
        weights *= known
        with np.errstate(invalid="ignore"):
            return (np.where(known, metres, 0) * weights).sum(axis=0) / weights.sum(axis=0)

    def _under(self, point: np.ndarray, rise: float) -> int:
        """The node that a marker stands on or floats over, or -1."""
        offsets = self._grid.points - point
        aside = np.hypot(offsets[:, X], offsets[:, Z])
        near = np.flatnonzero((aside < 2 * self._grid.cell + 0.5) & (offsets[:, Y] < rise))
        return int(near[np.argmin(3 * aside[near] + np.abs(offsets[near, Y]))]) if len(near) else -1

    def _marked(self, markers: np.ndarray, body: Body, group: str) -> np.ndarray:
        nodes = np.array([self._under(marker, 0.5 * body.height) for marker in markers], int)
        if (nodes < 0).any():
            x, y, z = markers[nodes.argmin()]
            raise InputError(
                f"The {group} node at ({x:.1f}, {y:.1f}, {z:.1f}) has no floor with room under it.",
                "Move it over open floor.",
            )
        return np.unique(nodes)

    def _region(self, level: Level, spawns: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The nodes where unmarked starts and goals are drawn, each with a path to every other."""
        moves = self.walkable.moves
        _, labels = connected_components(moves, connection="strong")
        sizes = np.bincount(labels)
        player = self._under(np.array(level.player.feet), self._tolerance) if level.player else -1
        anchors = [*spawns] or [*targets] or ([player] if player >= 0 else [])
        if anchors:
            # A player may start on a perch, so look at everything that it can get to.
            reachable = breadth_first_order(
                moves if len(spawns) or not len(targets) else moves.T, anchors[0]
            )[0]
            own, largest = labels[anchors[0]], labels[reachable[sizes[labels[reachable]].argmax()]]
            if sizes[own] >= min(400, sizes[largest]):
                return np.flatnonzero(np.isin(labels, labels[anchors]))
            return np.flatnonzero(labels == largest)
        # A roof can be larger than the rooms under it, so take the lowest of the large parts.
        heights = np.bincount(labels, self._grid.points[:, Y]) / sizes
        large = np.flatnonzero(sizes >= 0.3 * sizes.max())
        lowest = large[heights[large] < heights[large].min() + self._tolerance]
        return np.flatnonzero(labels == lowest[sizes[lowest].argmax()])

    def _separation(self, starts: np.ndarray, goals: np.ndarray, wanted: float, reach: float) -> float:
        plan = self._grid.points[np.concatenate((starts, goals))][:, [X, Z]]
        possible = 0.5 * min(float(np.hypot(*np.ptp(plan, axis=0))), reach)
        if possible < wanted:
            log.info("The level or the episode is short, so goals may be only %.1f m away.", possible)
        return min(wanted, possible)


def _no_route(*, marked: bool, reach: float) -> InputError:
    if marked:
        return InputError(
            f"No path of {reach:.0f} m or less leads from a start to a goal.",
            "Move the anna_spawn or anna_target nodes, or raise godot.pilot.jump_height or "
            "godot.task.episode_seconds.",
        )
    return InputError(
        "The level's floor is too small to hold a start and a goal.",
        "Check the ground's collision shapes, or lower godot.task.min_separation.",
    )


def _mix(values: np.ndarray) -> np.ndarray:
    """SplitMix64's scrambler: a random number generator with no state to share between rows."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
