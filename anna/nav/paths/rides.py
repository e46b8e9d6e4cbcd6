"""Paths by platform, jump pad and teleporter. They pass through waypoints: graph nodes off the floor."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from anna.nav.levels.triggers import Trigger
from anna.nav.paths.hops import DEEPEST_DROP, Hops, hops_of
from anna.nav.paths.moves import LEAP_COST, Moves, graph_of
from anna.nav.paths.surface import WAYPOINT
from anna.nav.pilot import X, Y, Z

_WAYPOINT_GAP = 0.5  # metres along a track, at least
_MOST_WAYPOINTS = 32  # of one platform
_LEAST_MOMENTS, _MOST_MOMENTS = 8, 24  # times in a platform's cycle at which boarding and leaving are tried
_CYCLES = 3  # over which two platforms are watched for a meeting, since their periods may differ


class Rides:
    """Finds the graph edges that use platforms, jump pads and teleporters, by simulating jumps."""

    def __init__(self, hops: Hops) -> None:
        self._hops, world = hops, hops.world
        self._platforms, self._triggers = world.platforms, world.triggers
        self._size = len(hops.grid.points)
        self._pace = hops.speed / world.level.tick_rate  # converts a duration in ticks to a cost in metres
        self.moves: list[Moves] = []
        waypoints = [(_base(each), -1, 0, number) for number, each in enumerate(self._triggers, 1)]
        self._node_at: list[np.ndarray] = []  # by platform and tick
        for number, platform in enumerate(self._platforms, 1):
            ticks, nearest = _waypoints_along(platform.path)
            self._node_at.append(self._size + len(waypoints) + nearest)
            waypoints += [(platform.path[tick], tick, number, 0) for tick in ticks]
        self.waypoints = np.array(waypoints, WAYPOINT)
        # By platform and tick: a wall would sweep a rider off. In 3D a rider can step around most things.
        self._is_swept = [hops.are_blocked(each.path) & world.level.view.is_2d for each in self._platforms]
        self._is_entered = np.zeros(len(self._triggers), bool)

        for number in range(0 if world.level.view.is_top_down else len(self._platforms)):  # there, walls
            self.moves.append(self._riding(number))
            self._try([*self._boarding(number), *self._leaving(number)])
        self._try([self._entering(each) for each in self._triggers])
        is_tried = np.zeros_like(self._is_entered)
        while len(waiting := np.flatnonzero(self._is_entered & ~is_tried)):  # one pad may lead to the next
            is_tried[waiting] = True
            self._try([hop for number in waiting for hop in self._flying(int(number))])

    def floor_graph(self, paths: csr_array) -> csr_array:
        """Return `paths` with floor nodes only: each trip by platform, pad or teleporter becomes one edge."""
        size = self._size
        if not len(self.waypoints):
            return paths
        floor, ways_in, ways_out = (
            paths[:size, :size].tocoo(),
            paths[:size, size:].tocoo(),
            paths[size:, :size].tocoo(),
        )
        parts = connected_components(floor, connection="strong")[1]
        between = dijkstra(paths[size:, size:])
        moves: list[Moves] = [(floor.row, floor.col, floor.data)]
        for part in np.unique(parts[ways_in.row]):
            own = np.flatnonzero(parts[ways_in.row] == part)
            own = own[np.unique(ways_in.col[own], return_index=True)[1]]
            to_waypoints = ways_in.data[own, None] + between[ways_in.col[own]]
            metres = to_waypoints.min(axis=0)[ways_out.row] + ways_out.data
            sources, leads = ways_in.row[own[to_waypoints.argmin(axis=0)[ways_out.row]]], np.isfinite(metres)
            moves.append((sources[leads], ways_out.col[leads], metres[leads]))
        return graph_of(moves, size)

    def _riding(self, number: int) -> Moves:
        nodes = self._node_at[number]
        leaving = np.flatnonzero(nodes != np.roll(nodes, -1))
        sources, targets = nodes[leaving], np.roll(nodes, -1)[leaving]
        stays = np.diff(leaving, prepend=leaving[-1:] - len(nodes))
        path = self._platforms[number].path
        # A platform that snaps back to its start does not carry the pilot back.
        is_ride = np.linalg.norm(np.roll(path, -1, axis=0) - path, axis=1)[leaving] < self._hops.body.height
        is_ride &= ~np.isin(targets, nodes[self._is_swept[number]])
        return sources[is_ride], targets[is_ride], stays[is_ride] * self._pace

    def _moments(self, number: int) -> np.ndarray:
        nodes = self._node_at[number]
        count = np.clip(2 * len(np.unique(nodes)), _LEAST_MOMENTS, _MOST_MOMENTS)
        ticks = np.linspace(0, len(nodes), count, endpoint=False).astype(int)
        return ticks[~self._is_swept[number][ticks]]

    def _boarding(self, number: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        hops, platform = self._hops, self._platforms[number]
        for tick in self._moments(number):
            top = platform.path[tick]
            nodes = hops.near(top, hops.span, hops.climb, DEEPEST_DROP / 2, platform.half_widths.max())
            starts = hops.grid.points[nodes]
            yield nodes, hops_of(len(nodes), start=starts, clock=tick, aim=top, aimed_platform=number + 1)

    def _leaving(self, number: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        hops, platform = self._hops, self._platforms[number]
        span, cycle = hops.span + platform.half_widths.max(), len(platform.path)
        for tick in self._moments(number):
            top, node = platform.path[tick], self._node_at[number][tick]
            ledges = hops.near(top, hops.span, DEEPEST_DROP, hops.climb, platform.half_widths.max())
            aims = np.vstack((hops.grid.points[ledges], self._bases_near(top, span)))
            start = {"start": top, "platform": number + 1}
            yield np.full(len(aims), node), hops_of(len(aims), clock=tick, aim=aims, **start)
            for rows in self._at_platforms(top, span, tick + cycle * np.arange(_CYCLES), start):
                yield np.full(len(rows), node), rows

    def _entering(self, trigger: Trigger) -> tuple[np.ndarray, np.ndarray]:
        hops, base = self._hops, _base(trigger)
        span = hops.span + float((trigger.high - trigger.low)[[X, Z]].max()) / 2
        above = trigger.high[Y] - base[Y] + DEEPEST_DROP
        nodes = hops.near(base, span, hops.climb + hops.body.height, above)
        return nodes, hops_of(len(nodes), start=hops.grid.points[nodes], aim=base)

    def _flying(self, number: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        hops, trigger = self._hops, self._triggers[number]
        entry, vector = self.waypoints["start"][number], np.array(trigger.actor.vector)
        start = {"start": entry, "trigger": number + 1}
        if trigger.teleports:
            aims = np.vstack((vector, hops.grid.points[hops.near(vector, hops.span, DEEPEST_DROP, 1.0)]))
            yield np.full(len(aims), self._size + number), hops_of(len(aims), aim=aims, **start)
            return
        seconds = 2 * max(vector[Y], 0) / hops.body.gravity
        span = hops.span + seconds * max(hops.speed, math.hypot(vector[X], vector[Z]))
        climb = hops.climb + vector[Y] * seconds / 4
        ends = entry, entry + vector * (seconds, 0, seconds)  # near the pad, and where it throws
        ledges = np.unique(np.concatenate([hops.near(end, span, DEEPEST_DROP, climb) for end in ends]))
        aims = np.vstack((hops.grid.points[ledges], self._bases_near(entry, span), ends[1]))
        clocks = np.arange(_MOST_MOMENTS) * hops.world.level.tick_rate
        for rows in (hops_of(len(aims), aim=aims, **start), *self._at_platforms(entry, span, clocks, start)):
            yield np.full(len(rows), self._size + number), rows

    def _bases_near(self, point: np.ndarray, span: float) -> np.ndarray:
        bases = np.array([_base(each) for each in self._triggers]).reshape(-1, 3)
        return bases[np.linalg.norm((bases - point)[:, [X, Z]], axis=1) < span]

    def _at_platforms(
        self, point: np.ndarray, span: float, clocks: np.ndarray, start: dict[str, object]
    ) -> Iterator[np.ndarray]:
        for number, platform in enumerate(self._platforms, 1):
            tops = platform.path[clocks % len(platform.path)]
            is_near = np.linalg.norm(tops - point, axis=1) < span + platform.radius
            if number != start.get("platform") and is_near.any():
                aims = {"clock": clocks[is_near], "aim": tops[is_near], "aimed_platform": number}
                yield hops_of(is_near.sum(), **aims, **start)

    def _try(self, batches: list[tuple[np.ndarray, np.ndarray]]) -> None:
        """Simulate batches of (start nodes, `Hop` records), and add the successful jumps to `moves`."""
        if not batches:
            return
        sources, rows = (np.concatenate(part) for part in zip(*batches, strict=True))
        tried, landings = self._hops.play(rows)
        sources, rows, landings = (
            each[landings["is_safe"]] for each in (sources[tried], rows[tried], landings)
        )
        targets, ticks = self._hops.floor_of(landings), landings["ticks"].astype(float)
        for number, nodes in enumerate(self._node_at, 1):
            own = landings["platform"] == number
            targets[own] = nodes[(rows["clock"] + landings["ticks"])[own] % len(nodes)]
            ticks[own] += len(nodes) / 2 * (not self._platforms[number - 1].is_wheel)  # the average wait
        for number in np.unique(landings["trigger"][landings["trigger"] > 0]) - 1:
            own = landings["trigger"] == number + 1
            targets[own] = self._size + number
            if not self._is_entered[number]:
                self._is_entered[number] = True
                entries = landings["feet"][own]
                self.waypoints["start"][number] = entries[np.argsort(entries[:, Y])[len(entries) // 2]]
        stays_aboard = (landings["platform"] > 0) & (landings["platform"] == rows["platform"])
        leads = (targets >= 0) & (targets != sources) & ~stays_aboard
        self.moves.append((sources[leads], targets[leads], ticks[leads] * self._pace + LEAP_COST))


def _base(trigger: Trigger) -> np.ndarray:
    return np.where(np.arange(3) == Y, trigger.low, (trigger.low + trigger.high) / 2)


def _waypoints_along(path: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Return the ticks of well-spaced waypoints on a platform's path, and each tick's nearest waypoint."""
    gaps, nearest = np.linalg.norm(path - path[0], axis=1), np.zeros(len(path), int)
    ticks = [0]
    while gaps.max() > _WAYPOINT_GAP and len(ticks) < _MOST_WAYPOINTS:
        ticks.append(int(gaps.argmax()))
        own = np.linalg.norm(path - path[ticks[-1]], axis=1)
        nearest[own < gaps] = len(ticks) - 1
        gaps = np.minimum(gaps, own)
    return ticks, nearest
