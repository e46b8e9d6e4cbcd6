"""A level from above, as one plan for each floor."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from anna.core.system.files import atomic_write
from anna.nav.paths.grid import Grid
from anna.nav.pilot import X, Y, Z

DRAWN_BY = "anna floor plan"  # near the start of each file

_NO_FLOOR, _FLOOR_BELOW = "#30343b", "#4c525c"
_HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#f4f1ea", "#e0a458"])
_GHOST = LinearSegmentedColormap.from_list("below", [_FLOOR_BELOW] * 2)
_LEAST_OVERLAP = 12.0  # square metres; a ramp's foot or a plank does not make a floor
_MOST_ACROSS = 3


class Floors:
    """Splits grid nodes into storeys, using the fewest cuts that separate vertically stacked nodes."""

    def __init__(self, grid: Grid, nodes: np.ndarray, least_overlap: float = _LEAST_OVERLAP) -> None:
        self.grid = grid
        self.nodes = nodes[np.lexsort((grid.points[nodes, Y], grid.columns[nodes]))]
        heights = grid.points[self.nodes, Y]
        stacked = np.diff(grid.columns[self.nodes]) == 0
        self._cuts = _cuts(heights[:-1][stacked], heights[1:][stacked], least_overlap / grid.cell**2)

    def __len__(self) -> int:
        return len(self._cuts) + 1

    def number(self, points: np.ndarray) -> np.ndarray:
        """Return the storey that each point is on, counting from 0 for the lowest."""
        return np.searchsorted(self._cuts, points[..., Y])

    def nodes_of(self, floor: int) -> np.ndarray:
        return self.nodes[self.number(self.grid.points[self.nodes]) == floor]

    def name(self, floor: int) -> str:
        height = np.median(self.grid.points[self.nodes_of(floor), Y])
        return f"floor {floor + 1}, at about {round(height, 1) + 0:g} m"


def _cuts(below: np.ndarray, above: np.ndarray, least: float) -> np.ndarray:
    """Return heights that separate stacked floors, greedily taking the cut that splits the most pairs."""
    cuts = []
    while len(above) >= least:
        tried = np.unique(above)
        parted = np.searchsorted(np.sort(below), tried) - np.searchsorted(np.sort(above), tried)
        if parted.max() < least:
            break
        top = tried[parted.argmax()]
        is_parted = (below < top) & (above >= top)
        # Cut nearer the upper floor, so that a jumping pilot still counts as on the lower floor.
        cuts.append(0.75 * top + 0.25 * below[is_parted].max())
        below, above = below[~is_parted], above[~is_parted]
    return np.sort(cuts)


class FloorPlans:
    """A figure with a panel for each floor, to draw on in world x and z. Lower floors show through dimly."""

    def __init__(
        self, title: str, floors: Floors, shown: Sequence[int] = (), *, shade_heights: bool = True
    ) -> None:
        """Draw a panel for each floor number in `shown`, or for every floor by default."""
        self.floors = floors
        shown = shown or range(len(floors))
        across = min(len(shown), _MOST_ACROSS)
        down = math.ceil(len(shown) / across)
        self.figure = Figure(figsize=(5.6 * across + 0.8, 5.4 * down + 0.8), dpi=100, layout="constrained")
        self.canvas = FigureCanvasAgg(self.figure)
        self.figure.suptitle(title, parse_math=False)
        self.panels: list[Axes] = [self.figure.add_subplot(down, across, n + 1) for n in range(len(shown))]

        points = floors.grid.points[floors.nodes]
        low, high = points.min(axis=0), points.max(axis=0)
        shades = {"vmin": low[Y], "vmax": max(high[Y], low[Y] + (1 if shade_heights else 1e6))}
        for number, (floor, panel) in enumerate(zip(shown, self.panels, strict=True)):
            lower, own = floors.nodes[floors.number(points) < floor], floors.nodes_of(floor)
            self.paint(number, lower, np.zeros(len(lower)), cmap=_GHOST)
            image = self.paint(number, own, floors.grid.points[own, Y], cmap=_HEIGHTS, **shades)
            panel.set(xlim=(low[X] - 1.5, high[X] + 1.5), ylim=(high[Z] + 1.5, low[Z] - 1.5))
            panel.set(xlabel="x (m)", ylabel="z (m)", facecolor=_NO_FLOOR)
            panel.set_title(floors.name(floor) if len(floors) > 1 else "")
        if shade_heights:
            self.figure.colorbar(image, ax=self.panels, shrink=0.6, label="floor height (m)")

    def paint(self, number: int, nodes: np.ndarray, values: np.ndarray, **style: object) -> AxesImage:
        return self.paint_columns(number, self.floors.grid.columns[nodes], values, **style)

    def paint_columns(
        self, number: int, columns: np.ndarray, values: np.ndarray, **style: object
    ) -> AxesImage:
        grid = self.floors.grid
        cells = np.full(grid.shape[0] * grid.shape[1], np.nan)
        np.fmax.at(cells, columns, values)
        left, top = grid.origin - grid.cell / 2
        extent = (left, left + grid.shape[0] * grid.cell, top + grid.shape[1] * grid.cell, top)
        panel = self.panels[number]
        limits = panel.axis() if panel.images else None
        image = panel.imshow(cells.reshape(grid.shape).T, extent=extent, **style)  # type: ignore[arg-type]
        if limits:
            panel.axis(limits)
        return image

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            self.figure.savefig(file, format="png", metadata={"Software": DRAWN_BY})
