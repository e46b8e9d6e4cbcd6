"""A 3D level from above, as one plan for each floor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap

from anna.nav.levels.view import IN_3D
from anna.nav.paths.grid import Grid
from anna.nav.pictures.plans import Plans
from anna.nav.pilot import X, Y, Z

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
        stacked &= not grid.is_one_row  # a side view shows all its floors at once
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


class FloorPlans(Plans):
    """A panel for each floor, to draw on in world x and z. Lower floors show through dimly."""

    def __init__(
        self, title: str, floors: Floors, shown: Sequence[int] = (), *, shade_heights: bool = True
    ) -> None:
        """Draw a panel for each floor number in `shown`, or for every floor by default."""
        shown = shown or range(len(floors))
        super().__init__(title, floors, IN_3D, len(shown), min(len(shown), _MOST_ACROSS), (5.6, 5.4))
        points = floors.grid.points[floors.nodes]
        low, high = points.min(axis=0), points.max(axis=0)
        shades = {"vmin": low[Y], "vmax": max(high[Y], low[Y] + (1 if shade_heights else 1e6))}
        for number, (floor, panel) in enumerate(zip(shown, self.panels, strict=True)):
            panel.set(xlim=(low[X] - 1.5, high[X] + 1.5), ylim=(high[Z] + 1.5, low[Z] - 1.5))
            panel.set(xlabel="x (m)", ylabel="z (m)", facecolor=_NO_FLOOR)
            panel.set_title(floors.name(floor) if len(floors) > 1 else "")
            lower, own = points[floors.number(points) < floor], points[floors.number(points) == floor]
            self.paint(number, lower, np.zeros(len(lower)), cmap=_GHOST)
            image = self.paint(number, own, own[:, Y], cmap=_HEIGHTS, **shades)
        if shade_heights:
            self.figure.colorbar(image, ax=self.panels, shrink=0.6, label="floor height (m)")

    def paint(self, number: int, points: np.ndarray, values: np.ndarray, **style: Any) -> ScalarMappable:
        return self._paint_cells(number, points, values, **style)
