"""The ways from one region to the next: walks, rides, and the few leaps that are worth their risk.

A *place* is a region's hub or a waypoint (a stop on a platform's track, or a trigger). Hubs come first.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.sparse.csgraph import dijkstra

from anna.nav.level import Level
from anna.nav.levels.platforms import platforms_of
from anna.nav.levels.triggers import triggers_of
from anna.nav.paths.moves import LEAP_COST, Moves, graph_of
from anna.nav.paths.surface import Walkable
from anna.nav.pilot import Body, X, Y, Z
from anna.nav.planning.gaps import narrow_gaps
from anna.nav.planning.regions import Regions, first_of_each
from anna.nav.planning.risk import failure_price, leap_price
from anna.nav.planning.trials import Trials

_DETOUR = 1.25  # a leap is left out if another way costs at most this many times as much
_TILE = 8.0  # metres; leaps between the same two tiles are alike
_TAKE_OFF_GAP = 1.5  # metres between the take-offs that are considered
_TABLE_ENTRIES = 4_000_000


@dataclass(frozen=True, eq=False)
class Links:
    """Ways between places. Each leads over two nodes of `Walkable.paths`, such as take-off and landing."""

    sources: np.ndarray
    targets: np.ndarray
    firsts: np.ndarray
    seconds: np.ndarray
    middles: np.ndarray  # the cost in metres from the first node to the second
    costs: np.ndarray  # the cost from source to target

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @property
    def moves(self) -> Moves:
        return self.sources, self.targets, self.costs

    def cheapest(self, *keys: np.ndarray, preference: np.ndarray | float = 0.0) -> Self:
        """Keep one link for each pair of places, and each value of the integers `keys`."""
        return self[
            first_of_each(np.column_stack((self.sources, self.targets, *keys)), self.costs - preference)
        ]


class Linker:
    """Finds the `Links` of a level. Its arrays are by node of `Walkable.paths`, except `nodes`."""

    def __init__(self, level: Level, walkable: Walkable, regions: Regions, body: Body, speed: float) -> None:
        self._walkable, self._regions, self._body, self._speed = walkable, regions, body, speed
        self._trials = Trials(level, walkable, body, speed)
        size, waypoints = len(walkable.grid.points), walkable.waypoints
        own = np.arange(len(waypoints))
        self.nodes = np.append(regions.hubs, size + own)  # by place
        self.places = np.append(regions.of_node, len(regions.hubs) + own)
        self.platforms = np.append(np.zeros(size, int), waypoints["platform"])
        self.triggers = np.append(np.zeros(size, int), waypoints["trigger"])
        decks = np.array([1.0, *(each.half_widths.min() for each in platforms_of(level))])
        self.rooms = np.append(regions.rooms, decks[waypoints["platform"]])
        self._to_hub = np.append(regions.to_hub, np.zeros(len(own)))
        triggers = triggers_of(level)
        self._lifts = np.array([body.jump_speed, *(max(each.actor.vector[Y], 0) for each in triggers)])
        self._is_thrown = np.array([False, *(t.teleports or any(t.actor.vector[::2]) for t in triggers)])

    def walks(self) -> Links:
        moves = self._walkable.walks.tocoo()
        links = self._links(moves.row, moves.col, moves.data)
        return links.cheapest(preference=1.5 * self.rooms[links.firsts])  # the middle of a door

    def rides(self) -> Links:
        moves = self._walkable.paths.tocoo()
        is_ride = self._is_ride(moves.row, moves.col)
        return self._links(moves.row[is_ride], moves.col[is_ride], moves.data[is_ride])

    def leaps(self, others: list[Moves]) -> Links:
        """Return the leaps that the `others` and cheaper leaps do not make needless.

        Trying a leap takes time, so one is tried only when it is the cheapest of those that are like it.
        """
        leaps, points = self._priced_leaps(), self._walkable.points
        leaps = leaps.cheapest(np.floor(points[leaps.firsts] / _TAKE_OFF_GAP).astype(int))
        patches = -np.maximum(self.platforms, self.triggers)
        patches[: len(self._walkable.patches)] = self._walkable.patches
        kinds = np.column_stack(
            (np.floor(points[leaps.firsts] / _TILE), patches[leaps.firsts], patches[leaps.seconds])
        )
        # Trials need a floor at both ends.
        is_priced = np.maximum(leaps.firsts, leaps.seconds) >= len(self._walkable.patches)
        undecided, kept = np.arange(len(leaps.costs)), np.zeros(0, int)
        while len(undecided):
            rest = leaps[undecided]
            undecided = undecided[self._without(rest, [*others, leaps[kept].moves]) > _DETOUR * rest.costs]
            best = undecided[first_of_each(kinds[undecided].astype(int), leaps.costs[undecided])]
            new = best[~is_priced[best]]
            prices = failure_price(self._trials.failures(leaps.firsts[new], leaps.seconds[new]), self._speed)
            leaps.costs[new] += prices
            leaps.middles[new] += prices
            is_priced[new] = True
            best = np.setdiff1d(best, new[prices > 0])  # those compete again, at their new cost
            undecided, kept = np.setdiff1d(undecided, best), np.append(kept, best)
        return leaps[kept]

    def _is_ride(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        return (self.platforms[firsts] > 0) & (self.platforms[firsts] == self.platforms[seconds])

    def _links(self, firsts: np.ndarray, seconds: np.ndarray, middles: np.ndarray) -> Links:
        costs = self._to_hub[firsts] + middles + self._to_hub[seconds]
        links = Links(self.places[firsts], self.places[seconds], firsts, seconds, middles, costs)
        return links[links.sources != links.targets]

    def _priced_leaps(self) -> Links:
        points, moves = self._walkable.points, self._walkable.paths.tocoo()
        walks = self._walkable.walks.copy()
        walks.resize(moves.shape)
        is_leap = (np.ravel(walks[moves.row, moves.col]) == 0) & ~self._is_ride(moves.row, moves.col)
        firsts, seconds, metres = moves.row[is_leap], moves.col[is_leap], moves.data[is_leap] - LEAP_COST
        gaps = np.array(narrow_gaps(self._walkable, self._regions, self._body))
        gaps = gaps[:, self._trials.are_possible(*gaps)]
        firsts, seconds = np.append(firsts, gaps[0]), np.append(seconds, gaps[1])
        metres = np.append(metres, np.zeros(gaps.shape[1]))
        # A leap often ends on a rim, so a hub that lies beyond that is an aim too.
        hubs = self.nodes[self.places[seconds]]
        onwards = (points[hubs] - points[seconds]) * (points[seconds] - points[firsts])
        is_beyond = onwards[:, X] + onwards[:, Z] > 0
        firsts, metres = (np.append(each, each[is_beyond]) for each in (firsts, metres))
        seconds = np.append(seconds, hubs[is_beyond])
        ways = points[seconds] - points[firsts]
        metres = np.maximum(metres, np.linalg.norm(ways, axis=1))
        run_ups = self._to_hub[firsts] + self.rooms[self.nodes[self.places[firsts]]] + self._body.radius
        triggers = self.triggers[firsts]
        ways[self._is_thrown[triggers]] = 0  # such a flight is not the body's own
        price = leap_price(self._body, self._speed, ways, run_ups, self.rooms[seconds], self._lifts[triggers])
        return self._links(firsts, seconds, metres + price)

    def _without(self, links: Links, moves: list[Moves]) -> np.ndarray:
        """Return the cost from each link's source to its target by `moves` alone."""
        graph, costs = graph_of(moves, len(self.nodes)).astype(np.float64), np.empty(len(links.costs))
        sources, rows = np.unique(links.sources, return_inverse=True)
        for first in range(0, len(sources), count := max(1, _TABLE_ENTRIES // len(self.nodes))):
            own = (rows >= first) & (rows < first + count)
            limit = _DETOUR * links.costs[own].max()
            table = dijkstra(graph, indices=sources[first : first + count], limit=limit)
            costs[own] = table[rows[own] - first, links.targets[own]]
        return costs
