"""Starts and goals, and the distance to each goal along the walkable surface."""

import logging
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from anna.core.errors import InputError
from anna.core.system.notices import ONCE
from anna.nav.level import Level
from anna.nav.levels.actors import some_of
from anna.nav.paths.moves import led_to
from anna.nav.paths.reach import Reach, floor_under, ground_part, home_part, player_floor
from anna.nav.paths.surface import Walkable
from anna.nav.paths.targets import Target, place_targets
from anna.nav.pilot import Body, X, Y, Z
from anna.nav.settings import TaskSettings

log = logging.getLogger(__name__)

MAX_GOALS, MIN_GOALS = 512, 32
_TABLE_ENTRIES = 16_000_000  # goals × nodes: a large level gets fewer goals
_STARTS_PER_GOAL = 256
_LEDGE_GAP = 3.0  # metres from open floor, beyond which a narrow place is a ledge and not that floor's rim
_MARKED_SHARE = 0.25  # the fraction of episodes that go to marked targets when `task.tour` is set
_SPARE_TIME = 0.2  # the fraction of an episode that must remain after sprinting the shortest path


class RouteError(InputError):
    """The level's spawns and targets give no playable route."""


class Routes:
    """A pool of goals drawn from `seed`, each with its starts and its table of path distances."""

    def __init__(
        self, level: Level, walkable: Walkable, body: Body, task: TaskSettings, speed: float, seed: int
    ) -> None:
        self.walkable = walkable
        self._grid = walkable.grid
        self._level, self._body, self.view = level, body, level.view
        self.targets = place_targets(level, walkable, body, speed, task.goal_radius)
        random = np.random.default_rng(seed)
        self.region, spawns, targets = self._toured() if task.tour else self._marked()
        places = self._places()

        size = walkable.paths.shape[0]
        count = int(np.clip(_TABLE_ENTRIES // size, MIN_GOALS, MAX_GOALS))
        goals = [targets[n] for n in random.permutation(len(targets))[: count // 2 if task.tour else count]]
        if task.tour or not targets:
            free = np.setdiff1d(places, [goal.nodes[0] for goal in goals])
            nodes = random.permutation(free)[: count - len(goals)]
            goals += [Target("", self._grid.points[node], node[None]) for node in nodes]
        starts = spawns if len(spawns) and not task.tour else places
        fixed = bool(len(spawns) and targets) and not task.tour
        reach = (1 - _SPARE_TIME) * task.episode_seconds * speed
        separation = 0.0 if fixed else self._separation(starts, goals, task.min_separation, reach)
        reverse = walkable.paths.T.tocsr().astype(np.float64)

        self.distances = np.empty((len(goals), size), np.float32)
        kept: list[Target] = []
        drawn = []
        for goal in goals:
            # The search runs past the farthest start, so that a detour still has a distance.
            distances = self._distances_to(goal, reverse, 1.25 * reach)
            near = starts[distances[starts] <= reach]
            offsets = self._grid.points[near] - goal.point
            apart = np.linalg.norm(offsets[:, [X, Z]], axis=1)
            if (level.movement or level.view.is_side) and not (
                apart >= separation
            ).any():  # as at the top of a tower
                apart = np.linalg.norm(offsets, axis=1)
            usable = near[(apart >= separation) & (distances[near] > task.goal_radius)]
            if goal.name and not len(usable):  # a target is played even if no start is far from it
                usable = near if task.tour else near[distances[near] > task.goal_radius]
            if task.tour and goal.name:  # the marked route itself, where it fits into an episode
                marked = spawns[(distances[spawns] <= reach) & (distances[spawns] > task.goal_radius)]
                usable = marked if len(marked) else usable
            if len(usable):
                self.distances[len(kept)] = distances
                kept.append(goal)
                drawn.append(random.choice(usable, _STARTS_PER_GOAL))
        if not kept:
            raise _no_route(
                marked=bool(len(spawns) or targets) and not task.tour, reach=level.view.length(reach, ".0f")
            )
        self.ends = kept
        self.goals = np.array([goal.point for goal in kept], np.float32)
        self.is_aloft = np.array([goal.is_aloft for goal in kept])
        self.starts = np.array(drawn)  # nodes, by goal
        self.pool = _weighted(np.array([bool(goal.name) for goal in kept]))  # goals to draw from
        # The targets that no episode leads to. A target left out only because the pool is full is not missed.
        playable = {goal.nodes[0] for goal in targets if goal in kept or goal not in goals}
        self.missed = [t.name for t in self.targets if not (len(t.nodes) and t.nodes[0] in playable)]
        if self.missed and not task.tour:
            missed = f"{len(self.missed)} of the {len(self.targets)} targets: {some_of(self.missed)}"
            log.warning("No start has a path to %s.", missed, extra=ONCE)
        # Below this, a pilot has left the level. A dip that a path crosses is still part of it.
        on_paths = self.distances[: len(kept)].min(axis=0) <= reach
        lowest = float(walkable.points[on_paths, Y].min()) - 2 * body.height
        self.bottom = lowest if level.kill_height is None else max(lowest, level.kill_height)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self._level, self.walkable, self._body, [target.nodes for target in self.targets])

    def _distances_to(self, goal: Target, reverse: csr_array, limit: float) -> np.ndarray:
        if not goal.is_aloft:
            return dijkstra(reverse, indices=goal.nodes[0], limit=limit)
        stretches = np.linalg.norm(self.walkable.points[goal.nodes] - goal.point, axis=1)
        # The goal joins the graph as one more node.
        size = reverse.shape[0]
        data, indices = np.append(reverse.data, stretches), np.append(reverse.indices, goal.nodes)
        joined = csr_array((data, indices, np.append(reverse.indptr, len(data))), shape=(size + 1, size + 1))
        return dijkstra(joined, indices=size, limit=limit)[:size]

    def _toured(self) -> tuple[np.ndarray, np.ndarray, list[Target]]:
        """Return the grid nodes, spawns and targets for episodes that cover the whole level (`task.tour`)."""
        region = self.reach.tour
        within = [
            t for t, is_in in zip(self.targets, np.isin(self.reach.targets, region), strict=True) if is_in
        ]
        return region, np.intersect1d(self.reach.spawns, region), _distinct(within)

    def _marked(self) -> tuple[np.ndarray, np.ndarray, list[Target]]:
        level, spawns = self._level, floor_under(self._grid, self._level.spawns, self._body)
        if (spawns < 0).any():
            raise _no_floor_for(
                "anna_spawn node", level.view.place(level.spawns[spawns.argmin()]), "under it"
            )
        targets = _distinct([target for target in self.targets if len(target.nodes)])
        if self.targets and not targets:
            raise _no_floor_for(
                "target", level.view.place(level.targets[0]), "from which the pilot can touch it"
            )
        return self._region(np.unique(spawns), targets), np.unique(spawns), targets

    def _region(self, spawns: np.ndarray, targets: list[Target]) -> np.ndarray:
        """Return the grid nodes from which random starts and goals are sampled."""
        moves, player = self.walkable.moves, player_floor(self._grid, self._level, self._body)
        if self._level.movement and len(starts := spawns if len(spawns) else player):
            return np.flatnonzero(led_to(moves, starts))  # all that the real player can reach
        # The pilot only approximates the player, so keep to a strongly connected component.
        _, parts = connected_components(moves, connection="strong")
        ends = np.unique(self.reach.targets[self.reach.targets >= 0]) if targets else ()
        anchors = [*spawns] or [*ends] or [*player]
        if not anchors:
            return np.flatnonzero(parts == ground_part(self.walkable, parts, self._body))
        home = home_part(moves if len(spawns) or not targets else moves.T.tocsr(), parts, anchors[0])
        return np.flatnonzero(np.isin(parts, parts[anchors] if home == parts[anchors[0]] else home))

    def _places(self) -> np.ndarray:
        """The nodes to draw starts and goals from: open floor, and a real game's narrow ledges too."""
        points, is_roomy = self._grid.points[self.region], self.walkable.roomy[self.region]
        if self._level.movement and is_roomy.any():
            is_roomy |= KDTree(points[is_roomy]).query(points)[0] > _LEDGE_GAP
        return self.region[is_roomy] if is_roomy.any() else self.region

    def _separation(self, starts: np.ndarray, goals: list[Target], wanted: float, reach: float) -> float:
        plan = np.vstack((self._grid.points[starts], [goal.point for goal in goals]))[:, [X, Z]]
        possible = 0.5 * min(float(np.hypot(*np.ptp(plan, axis=0))), reach)
        if possible < wanted:
            away = self._level.view.length(possible)
            log.info("The level or the episode is short, so goals may be only %s away.", away)
        return min(wanted, possible)


def _distinct(targets: list[Target]) -> list[Target]:
    """Drop targets that share a position, and sort the rest by node."""
    by_place = {(int(target.nodes[0]), *target.point.tolist()): target for target in targets}
    return [by_place[place] for place in sorted(by_place)]


def _no_floor_for(marker: str, place: str, where: str) -> InputError:
    return RouteError(
        f"The {marker} at {place} has no floor with room {where}.",
        "Move it over open floor, within reach of a jump.",
    )


def _weighted(is_marked: np.ndarray) -> np.ndarray:
    """Return goal indices to sample from, repeating the level's own targets to reach `_MARKED_SHARE`."""
    marked, others = np.flatnonzero(is_marked), np.flatnonzero(~is_marked)
    copies = max(1, round(len(others) * _MARKED_SHARE / (1 - _MARKED_SHARE) / max(1, len(marked))))
    return np.concatenate((np.tile(marked, copies), others))


def _no_route(*, marked: bool, reach: str) -> InputError:
    if marked:
        return RouteError(
            f"No path of {reach} or less leads from a start to a goal.",
            "Move the anna_spawn or anna_target nodes, or raise godot.pilot.jump_height or "
            "godot.task.episode_seconds. `anna playtest` shows what is cut off.",
        )
    return InputError(
        "The level's floor is too small to hold a start and a goal.",
        "Check the ground's collision shapes, or lower godot.task.min_separation.",
    )
