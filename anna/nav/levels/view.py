"""How a level's own coordinates map to anna's, which are metres in three dimensions for every level."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

ViewName = Literal["3d", "side", "top-down"]


@dataclass(frozen=True)
class View:
    """A side view stands upright in the plane z = 0, and a top-down level lies on the floor y = 0.

    In 2D the player's size counts as one metre, so that games with any size of tile look alike to anna.
    """

    name: ViewName = "3d"
    pixels: float = 1.0  # to a metre

    @property
    def is_2d(self) -> bool:
        return self.name != "3d"

    @property
    def is_side(self) -> bool:
        return self.name == "side"

    @property
    def is_top_down(self) -> bool:
        return self.name == "top-down"

    @property
    def axes(self) -> list[int]:
        """The two axes of a picture of the level. A 3D level is drawn from above."""
        return [0, 1] if self.is_side else [0, 2]

    @property
    def up(self) -> np.ndarray:
        """The direction from a body's feet to its head, which in 2D is up the screen."""
        return np.array([0, 0, -1.0] if self.is_top_down else [0, 1.0, 0])

    @property
    def unit(self) -> str:
        return "px" if self.is_2d else "m"

    @property
    def area_unit(self) -> str:
        """Seen from the side, a floor has only a length."""
        return self.unit + "²" * (not self.is_side)

    def shown(self, points: np.ndarray) -> np.ndarray:
        """Convert points to the game's own coordinates."""
        if not self.is_2d:
            return points
        return np.asarray(points)[..., self.axes] * (
            self.pixels,
            -self.pixels if self.is_side else self.pixels,
        )

    def in_metres(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `shown`."""
        if not self.is_2d:
            return points
        inside = np.zeros((*np.shape(points)[:-1], 3))
        inside[..., self.axes] = np.divide(
            points, (self.pixels, -self.pixels if self.is_side else self.pixels)
        )
        return inside

    def area(self, cells: float, cell: float) -> float:
        """The size of so many cells of floor, in `area_unit`."""
        return float(cells * (cell * self.pixels) ** (1 if self.is_side else 2))

    def length(self, metres: float, style: str = ".1f") -> str:
        """A length with its unit. `style` is the format for metres; pixels are whole."""
        return f"{metres * self.pixels:,.0f} px" if self.is_2d else f"{metres:{style}} m"

    def place(self, point: np.ndarray) -> str:
        digits = 0 if self.is_2d else 1
        return f"({', '.join(f'{round(float(x), digits) + 0.0:.{digits}f}' for x in self.shown(point))})"


IN_3D = View()
