"""A level from above, with the paths that pilots took."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from anna.core.files import atomic_write
from anna.nav.pilot import X, Y, Z
from anna.nav.routes import Routes

_ARRIVED, _FAILED, _NO_FLOOR = "#1668b8", "#d62828", "#30343b"
_HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#f4f1ea", "#e0a458"]).with_extremes(bad=_NO_FLOOR)
_FRAME_SECONDS = 0.1
_MAX_FRAMES = 300
_HURDLE_HEIGHT = 1.4


@dataclass(frozen=True)
class Walk:
    points: np.ndarray
    goal: np.ndarray
    arrived: bool


def _floor_nodes(routes: Routes) -> np.ndarray:
    """Where episodes play, and the tops of hurdles there, which would otherwise look like walls."""
    heights, moves = routes.walkable.grid.points[:, Y], routes.walkable.moves.tocoo()
    is_low = np.abs(heights[moves.row] - heights[moves.col]) < _HURDLE_HEIGHT
    return np.union1d(routes.region, moves.row[is_low & np.isin(moves.col, routes.region)])


class Picture:
    """One panel, or two where floors lie over each other: the lower ones, and the view from above."""

    def __init__(self, title: str, routes: Routes, walks: list[Walk]) -> None:
        self._grid = grid = routes.walkable.grid
        self._walks = walks
        shown = _floor_nodes(routes)
        columns, heights = grid.columns[shown], grid.points[shown, Y]
        lowest, highest = np.full((2, grid.shape[0] * grid.shape[1]), np.nan)
        np.fmin.at(lowest, columns, heights)
        np.fmax.at(highest, columns, heights)
        stacked = highest > lowest
        self._divide = np.inf  # the height above which a path is drawn on the second panel
        floors = {"": lowest}
        if stacked.sum() > 0.02 * len(columns):
            self._divide = np.median(lowest[stacked] + highest[stacked]) / 2
            floors = {"below": np.where(lowest <= self._divide, lowest, np.nan), "from above": highest}

        self._figure = Figure(figsize=(5.6 * len(floors) + 0.8, 6.2), dpi=100, layout="constrained")
        self._canvas = FigureCanvasAgg(self._figure)
        self._panels: list[Axes] = list(self._figure.subplots(1, len(floors), squeeze=False)[0])
        arrived = sum(walk.arrived for walk in walks)
        self._figure.suptitle(
            f"{title}: {arrived} of the first {len(walks)} episodes arrive", parse_math=False
        )
        for panel, (name, floor) in zip(self._panels, floors.items(), strict=True):
            self._draw_floor(panel, name, floor, grid.points[shown])
        self._lines: list[tuple[Line2D, np.ndarray]] = []
        for walk in walks:
            self._draw_walk(walk)
        self._draw_legend()

    def save_still(self, path: Path) -> None:
        with atomic_write(path) as file:
            self._figure.savefig(file, format="png")

    def save_animation(self, path: Path, step_seconds: float) -> None:
        longest = max(len(walk.points) for walk in self._walks)
        stride = max(1, round(_FRAME_SECONDS / step_seconds), -(-longest // _MAX_FRAMES))
        for line, _ in self._lines:
            line.set(animated=True, marker="o", markersize=7, markevery=[-1], markeredgecolor="white")
        self._canvas.draw()
        background = self._canvas.copy_from_bbox(self._figure.bbox)
        frames = []
        for shown in range(1, longest + stride, stride):
            self._canvas.restore_region(background)
            for line, plan in self._lines:
                line.set_data(*plan[:shown].T)
                self._figure.draw_artist(line)
            frame = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
            frames.append(frame.quantize(64, Image.Quantize.FASTOCTREE))
        durations = [round(1000 * stride * step_seconds)] * (len(frames) - 1) + [1500]
        with atomic_write(path) as file:
            frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)

    def _draw_floor(self, panel: Axes, name: str, floor: np.ndarray, points: np.ndarray) -> None:
        grid = self._grid
        left, top = grid.origin - grid.cell / 2
        extent = (left, left + grid.shape[0] * grid.cell, top + grid.shape[1] * grid.cell, top)
        low, high = points.min(axis=0), points.max(axis=0)
        image = panel.imshow(
            floor.reshape(grid.shape).T, _HEIGHTS, vmin=low[Y], vmax=max(high[Y], low[Y] + 1), extent=extent
        )
        panel.set(xlim=(low[X] - 1.5, high[X] + 1.5), ylim=(high[Z] + 1.5, low[Z] - 1.5), facecolor=_NO_FLOOR)
        panel.set(title=name, xlabel="x (m)", ylabel="z (m)")
        if panel is self._panels[-1]:
            self._figure.colorbar(image, ax=panel, shrink=0.6, label="floor height (m)")

    def _panel_numbers(self, points: np.ndarray) -> np.ndarray:
        return (points[:, Y] > self._divide).astype(int)

    def _draw_walk(self, walk: Walk) -> None:
        colour = _ARRIVED if walk.arrived else _FAILED
        numbers = self._panel_numbers(walk.points)
        for number, panel in enumerate(self._panels):
            plan = np.where((numbers == number)[:, None], walk.points[:, [X, Z]], np.nan)
            self._lines.append((panel.plot(*plan.T, color=colour, linewidth=1.3, alpha=0.8)[0], plan))
        for point, marker, size in ((walk.points[0], "o", 4), (walk.goal, "*", 11)):
            panel = self._panels[self._panel_numbers(point[None])[0]]
            panel.plot(point[X], point[Z], marker, color=colour, markersize=size)

    def _draw_legend(self) -> None:
        keys: list[Artist] = [
            Line2D([], [], color=_ARRIVED, label="arrived"),
            Line2D([], [], color=_FAILED, label="did not"),
            Line2D([], [], color="grey", marker="o", markersize=4, linestyle="", label="start"),
            Line2D([], [], color="grey", marker="*", markersize=11, linestyle="", label="goal"),
        ]
        self._figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
