"""A level with the paths that pilots took."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from anna.core.system.film import Film
from anna.nav.paths.routes import Routes
from anna.nav.pictures.floors import FloorPlans, Floors
from anna.nav.pictures.upright import UprightPlans
from anna.nav.pilot import Y
from anna.nav.task import Rules

_ARRIVED, _FAILED = "#1668b8", "#d62828"
_FRAME_SECONDS = 0.1
_MAX_FRAMES = 300
_HURDLE_HEIGHT = 1.4


@dataclass(frozen=True)
class Walk:
    points: np.ndarray
    goal: np.ndarray
    arrived: bool


def _floor_nodes(routes: Routes) -> np.ndarray:
    """Return the grid nodes to draw: the play area, and hurdle tops so that they do not look like walls."""
    heights, moves = routes.walkable.grid.points[:, Y], routes.walkable.moves.tocoo()
    is_low = np.abs(heights[moves.row] - heights[moves.col]) < _HURDLE_HEIGHT
    return np.union1d(routes.region, moves.row[is_low & np.isin(moves.col, routes.region)])


class Picture:
    def __init__(self, title: str, rules: Rules, walks: list[Walk]) -> None:
        self._walks = walks
        arrived = sum(walk.arrived for walk in walks)
        title = f"{title}: {arrived} of the first {len(walks)} episodes arrive"
        level, floors = rules.level, Floors(rules.routes.walkable.grid, _floor_nodes(rules.routes))
        self._plans = (
            UprightPlans(title, floors, level, rules.body) if level.view.is_2d else FloorPlans(title, floors)
        )
        self._lines: list[tuple[Line2D, np.ndarray]] = []
        for walk in walks:
            self._draw_walk(walk)
        self._draw_legend()

    def save_still(self, path: Path) -> None:
        self._plans.save(path)

    def save_animation(self, path: Path, step_seconds: float) -> None:
        figure, canvas = self._plans.figure, self._plans.canvas
        longest = max(len(walk.points) for walk in self._walks)
        stride = max(1, round(_FRAME_SECONDS / step_seconds), -(-longest // _MAX_FRAMES))
        for line, _ in self._lines:
            line.set(animated=True, marker="o", markersize=7, markevery=[-1], markeredgecolor="white")
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)
        film = Film(1 / (stride * step_seconds))
        for shown in range(1, longest + stride, stride):
            canvas.restore_region(background)
            for line, plan in self._lines:
                line.set_data(*plan[:shown].T)
                figure.draw_artist(line)
            film.add(np.asarray(canvas.buffer_rgba()))
        film.save(path)

    def _draw_walk(self, walk: Walk) -> None:
        colour = _ARRIVED if walk.arrived else _FAILED
        floors, panels = self._plans.floors, self._plans.panels
        numbers = floors.number(walk.points)
        for number, panel in enumerate(panels):
            plan = np.where((numbers == number)[:, None], self._plans.plan(walk.points), np.nan)
            self._lines.append((panel.plot(*plan.T, color=colour, linewidth=1.3, alpha=0.8)[0], plan))
        for point, marker, size in ((walk.points[0], "o", 4), (walk.goal, "*", 11)):
            panels[floors.number(point)].plot(*self._plans.plan(point), marker, color=colour, markersize=size)

    def _draw_legend(self) -> None:
        keys: list[Artist] = [
            Line2D([], [], color=_ARRIVED, label="arrived"),
            Line2D([], [], color=_FAILED, label="did not"),
            Line2D([], [], color="grey", marker="o", markersize=4, linestyle="", label="start"),
            Line2D([], [], color="grey", marker="*", markersize=11, linestyle="", label="goal"),
        ]
        self._plans.figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
