"""What pictures of 2D and of 3D levels share."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from anna.core.system.files import atomic_write
from anna.nav.levels.view import View
from anna.nav.pictures import DRAWN_BY

if TYPE_CHECKING:
    from anna.nav.pictures.floors import Floors


class Plans(ABC):
    """A figure with panels that show a level, to draw on in the coordinates that `plan` gives."""

    def __init__(
        self, title: str, floors: "Floors", view: View, count: int, across: int, inches: tuple[float, float]
    ) -> None:
        self.floors, self.view = floors, view
        down = -(-count // across)
        size = inches[0] * across + 0.8, inches[1] * down + 0.8
        self.figure = Figure(figsize=size, dpi=100, layout="constrained")
        self.canvas = FigureCanvasAgg(self.figure)
        self.figure.suptitle(title, parse_math=False)
        self.panels: list[Axes] = [self.figure.add_subplot(down, across, n + 1) for n in range(count)]

    def plan(self, points: np.ndarray) -> np.ndarray:
        return self.view.shown(points) if self.view.is_2d else points[..., self.view.axes]

    @abstractmethod
    def paint(self, number: int, points: np.ndarray, values: np.ndarray, **style: Any) -> ScalarMappable:
        """Colour the floor at `points` by `values`, in the panel of this number."""

    def save(self, path: Path) -> None:
        with atomic_write(path) as file:
            self.figure.savefig(file, format="png", metadata={"Software": DRAWN_BY})

    def _paint_cells(
        self, number: int, points: np.ndarray, values: np.ndarray, **style: Any
    ) -> ScalarMappable:
        """For a level that is seen from above."""
        grid, panel = self.floors.grid, self.panels[number]
        cells = np.full(grid.shape[0] * grid.shape[1], np.nan)
        np.fmax.at(cells, grid.columns_of(points), values)
        left, top = (grid.origin - grid.cell / 2) * self.view.pixels
        width, height = np.multiply(grid.shape, grid.cell * self.view.pixels)
        limits = panel.axis()
        image = panel.imshow(
            cells.reshape(grid.shape).T, extent=(left, left + width, top + height, top), **style
        )
        panel.axis(limits)
        return image
