"""A 2D level as its designer sees it: upright, and in pixels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from anna.nav.level import Level, Surface
from anna.nav.levels.actors import Kind
from anna.nav.levels.platforms import platforms_of
from anna.nav.pictures.floors import Floors
from anna.nav.pictures.plans import Plans
from anna.nav.pilot import Body

_AIR, _SOLID, _ONE_WAY, _MOVING, _HAZARD, _TRIGGER = (
    "#f4f1ea",
    "#4c525c",
    "#b08a4f",
    "#e0a458",
    "#f2a7a0",
    "#8fcf9f",
)
_MARGIN = 3.0  # metres around the floor
_AREA, _LONGEST, _SHORTEST = 60.0, 18.0, 2.6  # of a panel, in inches


class UprightPlans(Plans):
    def __init__(self, title: str, floors: Floors, level: Level, body: Body, count: int = 1) -> None:
        view, platforms = level.view, platforms_of(level)
        points = np.vstack((floors.grid.points[floors.nodes], level.spawns, level.targets))
        low, high = (
            points.min(axis=0) - _MARGIN,
            points.max(axis=0) + _MARGIN + view.is_side * body.jump_speed**2 / (2 * body.gravity) * view.up,
        )
        (left, right), (top, bottom) = np.sort(view.shown(np.array([low, high])), axis=0).T
        shape = (right - left) / (bottom - top)
        inches = np.clip(np.sqrt(_AREA / count**0.5 * np.array([shape, 1 / shape])), _SHORTEST, _LONGEST)
        super().__init__(
            title, floors, view, count, 1 if shape > 1.6 else count, (inches[0], inches[1] + 0.4)
        )

        self._level, stops = level, level.stops(body.collision_mask)
        is_one_way = (level.surfaces & (Surface.ONE_WAY | Surface.PASSABLE)) != 0
        scenery = level.scenery(body.collision_mask)
        shapes = {
            _HAZARD: level.hazards(),
            _TRIGGER: level.owned_by(Kind.JUMP_PAD, Kind.TELEPORTER),
            _ONE_WAY: scenery & is_one_way,
            _MOVING: stops & level.owned_by(Kind.PLATFORM),
            _SOLID: scenery & ~is_one_way & ~level.hazards(),
        }
        for panel in self.panels:
            panel.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", facecolor=_AIR)
            panel.set(xlabel="x (px)", ylabel="y (px)")
            for colour, chosen in shapes.items():
                self._fill(panel, chosen, colour)
            for platform in platforms:
                panel.plot(
                    *self.plan(platform.path).T, color=_MOVING, linestyle=":", linewidth=1.5, zorder=0.6
                )

    def paint(self, number: int, points: np.ndarray, values: np.ndarray, **style: Any) -> ScalarMappable:
        if self.view.is_top_down:
            return self._paint_cells(number, points, values, zorder=0.4, **style)
        x, y = self.plan(points).T
        return self.panels[number].scatter(x, y, c=values, s=22, marker="s", linewidths=0, **style)

    def _fill(self, panel: Axes, chosen: np.ndarray, colour: str) -> None:
        level = self._level
        edges = self.plan(level.triangles[chosen & ((level.surfaces & Surface.EDGE) != 0)][:, :2])
        if not len(edges):
            return
        # Each edge adds or takes away the strip between itself and a line below, which leaves the solids.
        feet = edges[:, ::-1].copy()
        feet[..., 1] = edges[..., 1].max()
        strips = Path.make_compound_path_from_polys(np.concatenate((edges, feet), axis=1))
        panel.add_artist(PathPatch(strips, facecolor=colour, linewidth=0, snap=False, zorder=0.5))
        panel.add_artist(LineCollection(list(edges), colors=colour, linewidths=1, zorder=0.5))
