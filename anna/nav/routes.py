"""Starts and goals, and the distance to each goal along the walkable surface."""

import logging

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from anna.core.errors import InputError
from anna.core.notices import ONCE
from anna.nav.level import Level
from anna.nav.pilot import Body, X, Y, Z
from anna.nav.reach import Reach, floor_under, ground_part, home_part, player_floor
from anna.nav.settings import TaskSettings
from anna.nav.surface import Walkable

log = logging.getLogger(__name__)

MAX_GOALS, MIN_GOALS = 512, 32
_TABLE_ENTRIES = 16_000_000  # goals × nodes: a large level gets fewer goals
_STARTS_PER_GOAL = 256
_MARKED_SHARE = 0.25  # of a tour's episodes
_SPARE_TIME = 0.2  # the share of an episode that the shortest path at a sprint must leave over


class RouteError(InputError):
    """The markers do not give a route to play."""


class Routes:
    """A pool of goals drawn from `seed`, each with its starts and its table of path distances."""

    def __init__(
        self, level: Level, walkable: Walkable, body: Body, task: TaskSettings, speed: float, seed: int
    ) -> None:
        self.walkable = walkable
        self._grid = walkable.grid
        self._tolerance = 0.5 * body.height
        random = np.random.default_rng(seed)
        if task.tour:
            known = Reach(level, walkable, body)
            self.region = known.tour
            spawns, targets = (np.intersect1d(each, self.region) for each in (known.spawns, known.targets))
        else:
            spawns = self._marked(level.spawns, body, "anna_spawn")
            targets = self._marked(level.targets, body, "anna_target")
            self.region = self._region(level, body, spawns, targets)
        places = self.region[walkable.roomy[self.region]]
        places = places if len(places) else self.region

        count = int(np.clip(_TABLE_ENTRIES // len(self._grid.points), MIN_GOALS, MAX_GOALS))
        goals = random.permutation(targets if len(targets) else places)[:count]
        starts = spawns if len(spawns) and not task.tour else places
        if task.tour and len(targets):
            marked = goals[: count // 2]
            goals = np.concatenate((marked, random.permutation(np.setdiff1d(places, marked))))[:count]
        fixed = bool(len(spawns) and len(targets)) and not task.tour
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
            if task.tour and goal in targets:  # the marked route itself, where it fits into an episode
                marked = spawns[(distances[spawns] <= reach) & (distances[spawns] > task.goal_radius)]
                usable = marked if len(marked) else usable if len(usable) else near
            if len(usable):
                self._distances[len(kept)] = distances
                kept.append(goal)
                drawn.append(random.choice(usable, _STARTS_PER_GOAL))
        if not kept:
            raise _no_route(marked=bool(len(spawns) or len(targets)) and not task.tour, reach=reach)
        if len(targets) and len(kept) < len(goals) and not task.tour:
            log.warning(
                "No start has a path to %d of the anna_target nodes.", len(goals) - len(kept), extra=ONCE
            )
        self.goals = self._grid.points[kept]
        self._starts = np.array(drawn)
        self._pool = _weighted(np.isin(kept, targets))
        # Below this, a pilot has left the level. A dip that a path crosses is still part of it.
        on_paths = self._distances[: len(kept)].min(axis=0) <= reach
        self.bottom = float(self._grid.points[on_paths, Y].min()) - 2 * body.height

    def draw(self, seeds: np.ndarray, episodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Goal numbers and start poses. Each depends on its own seed and episode number alone."""
        bits = _mix(_mix(seeds.astype(np.uint64)) + episodes.astype(np.uint64))
        goals = self._pool[((bits >> np.uint64(32)) % np.uint64(len(self._pool))).astype(np.intp)]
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

    def _marked(self, markers: np.ndarray, body: Body, group: str) -> np.ndarray:
        nodes = floor_under(self._grid, markers, body)
        if (nodes < 0).any():
            x, y, z = markers[nodes.argmin()]
            raise RouteError(
                f"The {group} node at ({x:.1f}, {y:.1f}, {z:.1f}) has no floor with room under it.",
                "Move it over open floor.",
            )
        return np.unique(nodes)

    def _region(self, level: Level, body: Body, spawns: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The nodes where unmarked starts and goals are drawn, each with a path to every other."""
        moves = self.walkable.moves
        _, parts = connected_components(moves, connection="strong")
        anchors = [*spawns] or [*targets] or [*player_floor(self._grid, level, body)]
        if not anchors:
            return np.flatnonzero(parts == ground_part(self._grid, parts, body))
        home = home_part(moves if len(spawns) or not len(targets) else moves.T.tocsr(), parts, anchors[0])
        return np.flatnonzero(np.isin(parts, parts[anchors] if home == parts[anchors[0]] else home))

    def _separation(self, starts: np.ndarray, goals: np.ndarray, wanted: float, reach: float) -> float:
        plan = self._grid.points[np.concatenate((starts, goals))][:, [X, Z]]
        possible = 0.5 * min(float(np.hypot(*np.ptp(plan, axis=0))), reach)
        if possible < wanted:
            log.info("The level or the episode is short, so goals may be only %.1f m away.", possible)
        return min(wanted, possible)


def _weighted(is_marked: np.ndarray) -> np.ndarray:
    """Goal numbers to draw from, in which the marked ones have at least their share."""
    marked, others = np.flatnonzero(is_marked), np.flatnonzero(~is_marked)
    copies = max(1, round(len(others) * _MARKED_SHARE / (1 - _MARKED_SHARE) / max(1, len(marked))))
    return np.concatenate((np.tile(marked, copies), others))


def _no_route(*, marked: bool, reach: float) -> InputError:
    if marked:
        return RouteError(
            f"No path of {reach:.0f} m or less leads from a start to a goal.",
            "Move the anna_spawn or anna_target nodes, or raise godot.pilot.jump_height or "
            "godot.task.episode_seconds. `anna playtest` shows what is cut off.",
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
