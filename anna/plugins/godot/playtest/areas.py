"""Finds areas of floor that no path reaches, ignoring those not meant for walking on, such as roofs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from anna.nav.paths.reach import ROOMY_PART, Reach
from anna.nav.pilot import UP, X, Y, Z
from anna.nav.task import Rules
from anna.plugins.godot.playtest.findings import LevelFinding, grouped
from anna.plugins.godot.playtest.replays import no_crossing

if TYPE_CHECKING:
    from anna.nav.twin.probes import Probes

TOP, OUTSIDE, SOLID, BACKDROP = "top", "outside", "solid", "backdrop"
_WALLED_IN, _ISLAND, _CUT_OFF = "walled in", "across too wide a gap", "cut off"
_SMALLEST_ROOM = 1.5  # side length in body heights; anything smaller is a cavity between walls or tiles


@dataclass(frozen=True)
class PassedOver:
    """An unreachable area that is not reported: a roof, outside ground, a solid's inside or far scenery."""

    reason: str
    position: np.ndarray
    area: float


@dataclass(frozen=True)
class _Border:
    wall: float
    wall_back: float  # the share of the border that is the back face of a wall
    void: float  # the share with nothing, or a hazard, below


class Areas:
    """Classifies unreachable areas. `stood_on` marks grid nodes that agents reached without a path."""

    def __init__(self, rules: Rules, reach: Reach, probes: "Probes", stood_on: np.ndarray) -> None:
        self._body, self._reach, self._probes = rules.body, reach, probes
        self._at_limit = rules.routes.walkable.at_limit
        self._grid = grid = reach.grid
        self._eye = 0.75 * rules.body.height * UP  # eye height: above a railing, below a door's top
        reached = np.flatnonzero(reach.reached)
        self._near = KDTree(grid.points[reached])
        self.findings: list[LevelFinding] = []
        self.passed_over: list[PassedOver] = []

        roomy = np.bincount(reach.parts, reach.roomy) > 0
        visited = np.bincount(reach.parts, stood_on) > 0
        apart = np.flatnonzero(~reach.reached & (roomy & ~visited)[reach.parts])
        for nodes in (apart[group] for group in grouped(reach.parts[apart])):
            verdict = self._judge(nodes)
            position, area = grid.points[reach.middle(nodes)], rules.level.view.area(len(nodes), grid.cell)
            if verdict in (TOP, OUTSIDE, SOLID, BACKDROP):
                if not np.isin(reach.targets, nodes).any():
                    self.passed_over.append(PassedOver(verdict, position, area))
                    continue
                verdict = "too high" if verdict == TOP else _CUT_OFF
            self.findings.append(
                LevelFinding(
                    kind="no_path_to_area",
                    position=position,
                    detail=verdict,
                    area=area,
                    cover=grid.points[nodes],
                    replay=no_crossing(rules, reached, nodes),
                )
            )
        self.passed_over.sort(key=lambda each: -each.area)

    def _judge(self, nodes: np.ndarray) -> str:
        if self._at_limit[nodes].any():  # at the mapped region's edge, so a path may exist outside it
            return OUTSIDE
        if self._reach.backdrop[nodes[0]]:
            return BACKDROP
        verdict = self._by_shape(nodes)
        cells = (_SMALLEST_ROOM * self._body.height / self._grid.cell) ** (
            1 if self._body.view.is_side else 2
        )
        is_cavity = len(nodes) < cells
        return SOLID if verdict == _WALLED_IN and is_cavity else verdict

    def _by_shape(self, nodes: np.ndarray) -> str:
        points, border = self._grid.points[nodes], self._border(nodes)
        gaps, nearest = self._near.query(points)
        here, there = self._near.data[nearest[gaps.argmin()]], points[gaps.argmin()]
        if border.wall_back > 0.5:
            return SOLID
        if there[Y] - here[Y] > 0.6 * self._body.height:
            has_way_out = (
                self._reach.parts[self._reach.moves[nodes].indices] != self._reach.parts[nodes[0]]
            ).any()
            if border.wall >= 0.8 and not has_way_out:
                return _WALLED_IN
            has_floor_under = (self._grid.below(points - self._eye) >= 0).mean() > 0.25
            return _ISLAND if border.void > 0.8 and not has_floor_under else TOP
        if self._surrounds(points) and (border.void > 0.1 or self._near.n >= ROOMY_PART):
            return OUTSIDE
        is_hidden = self._probes.look((here + self._eye)[None], (there - here)[None])[0] != 0
        if border.wall >= 0.8 or (is_hidden and border.void <= 0.1):
            return _WALLED_IN
        if border.void <= 0.1:
            return _CUT_OFF
        return OUTSIDE if is_hidden else _ISLAND

    def _surrounds(self, points: np.ndarray) -> bool:
        inside = (points.min(axis=0) < self._near.mins) & (points.max(axis=0) > self._near.maxes)
        return bool(inside[[X] if self._body.view.is_side else [X, Z]].all())

    def _border(self, nodes: np.ndarray) -> _Border:
        grid, parts = self._grid, self._reach.parts
        points, ways = [], []
        for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1))[: 2 if self._body.view.is_side else 4]:
            columns = grid.columns[nodes] + x * grid.shape[1] + z
            beside = grid.node_at(columns, grid.points[nodes, Y], self._body.height)
            points.append(grid.points[nodes[(beside < 0) | (parts[beside] != parts[nodes])]])
            ways.append(np.tile((x, 0, z), (len(points[-1]), 1)))
        edge, spans = np.vstack(points), np.vstack(ways) * (self._body.radius + 1.5 * grid.cell)
        facings = self._probes.look(edge + self._eye, spans)
        solid, hazard = self._probes.sound(edge + spans)
        is_void = (facings == 0) & (np.isinf(solid) | ((hazard > 0) & (hazard < solid)))
        return _Border(float((facings != 0).mean()), float((facings < 0).mean()), float(is_void.mean()))
