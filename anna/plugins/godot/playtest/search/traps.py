"""Finds places that the player gets into, and then never leaves."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from anna.plugins.godot.playtest.findings import LevelFinding, grouped
from anna.plugins.godot.playtest.search.archive import AWAY, Archive, Cell, Spot, cell_of
from anna.plugins.godot.playtest.search.chart import Chart
from anna.plugins.godot.playtest.search.games import Games

_LEAST_SECONDS, _SECONDS_A_CELL = 90.0, 3.0  # of trying to get out
_LARGEST_SHARE = 1 / 3  # a larger part of the level is the end of a one-way route


@dataclass
class Traps:
    archive: Archive
    chart: Chart | None
    seconds: Counter[Cell] = field(default_factory=Counter)  # of trying to get out, by where that began
    free: set[Cell] = field(default_factory=set)  # those from which the player has got back, on, or died

    def suspects(self, start: Cell, goals: set[Cell]) -> list[list[Cell]]:
        """The groups of cells that no run has left. To reach one of the `goals` is to finish."""
        cells = [AWAY, *self.archive.spots]
        numbers = {cell: number for number, cell in enumerate(cells)}
        ways = [*self.archive.ways, *((cell, AWAY) for cell in (start, *goals))]
        pairs = np.array([(numbers[a], numbers[b]) for a, b in ways if a in numbers and b in numbers], int)
        sources, targets = pairs.reshape(-1, 2).T
        graph = coo_array((np.ones(len(sources), bool), (sources, targets)), shape=(len(cells),) * 2).tocsr()
        self.free = {cells[number] for number in breadth_first_order(graph.T, 0, return_predecessors=False)}
        parts = connected_components(graph, connection="strong")[1]
        left = set(parts[sources[parts[sources] != parts[targets]]]) | {parts[0]}
        groups = [[cells[n] for n in group] for group in grouped(parts) if parts[group[0]] not in left]
        return [
            each for each in groups if len(each) <= _LARGEST_SHARE * len(cells) and not self._has_path(each)
        ]

    def is_tried(self, group: list[Cell]) -> bool:
        return self._effort(group) >= _LEAST_SECONDS + _SECONDS_A_CELL * len(group)

    def entrance(self, group: list[Cell]) -> Spot:
        return min((self.archive.spots[cell][0] for cell in group), key=lambda spot: spot.ticks)

    def finding(self, group: list[Cell], games: Games) -> LevelFinding | None:
        """None if a tape does not get there."""
        spot = self.entrance(group)
        replay = games.replay(games.tape_of(spot.run, spot.step, shows="trap"))
        if replay.run.end or cell_of(replay.run.feet[-1]) not in group:
            return None
        cover = self._points(group)
        agrees = ", and the geometry has none" * bool(self.chart)
        return LevelFinding(
            kind="trap",
            position=cover[np.linalg.norm(cover - cover.mean(axis=0), axis=1).argmin()],
            cover=cover,
            detail=f"the player found no way out in {self._effort(group):,.0f} s of play{agrees}",
            tape=replay.tape.model_copy(update={"steady": replay.is_exact}),
        )

    def _effort(self, group: list[Cell]) -> float:
        return sum(self.seconds[cell] for cell in group)

    def _points(self, group: list[Cell]) -> np.ndarray:
        return np.array([self.archive.spots[cell][0].feet for cell in group])

    def _has_path(self, group: list[Cell]) -> bool:
        return bool(self.chart and self.chart.leads_home(self._points(group)).mean() >= 0.5)
