"""The part of a level that the map shows, and where on the map a point of the level lies."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from anna.nav.levels.view import View

LONG_SIDE = 1000.0  # of the map, in its own units
_LEAST_MARGIN, _MARGIN_SHARE = 3.0, 0.05  # in metres, and as a share of the longer side
_NARROWEST = 0.3  # the shorter side over the longer
_FAR, _FAR_SIZES = 100.0, 2.0  # metres from all play, and as a multiple of the play's own size
_TICKS = 8


@dataclass(frozen=True)
class Frame:
    """Its corners are in metres, to the right and down the page."""

    view: View
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, view: View, played: np.ndarray, marked: np.ndarray) -> Self:
        """Hold all that was `played`, and what is `marked` unless it is parked far from the level."""
        played, marked = (_flat(view, each[np.isfinite(each).all(axis=1)]) for each in (played, marked))
        if len(played):
            low, high = played.min(axis=0), played.max(axis=0)
            far = max(_FAR, _FAR_SIZES * (high - low).max())
            marked = marked[((marked > low - far) & (marked < high + far)).all(axis=1)]
        points = np.vstack((played, marked)) if len(played) + len(marked) else np.zeros((1, 2))
        middle, sides = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        sides += 2 * max(_LEAST_MARGIN, _MARGIN_SHARE * sides.max())
        sides = np.maximum(sides, _NARROWEST * sides.max())
        return cls(view, middle - sides / 2, middle + sides / 2)

    @property
    def scale(self) -> float:
        """The map's units to a metre."""
        return LONG_SIDE / float((self.high - self.low).max())

    @property
    def size(self) -> np.ndarray:
        return (self.high - self.low) * self.scale

    def plot(self, points: np.ndarray) -> np.ndarray:
        return (_flat(self.view, points) - self.low) * self.scale

    def holds(self, points: np.ndarray) -> np.ndarray:
        plotted = self.plot(points)
        return np.asarray(((plotted >= 0) & (plotted <= self.size)).all(axis=-1))

    def ticks(self, axis: int) -> list[tuple[float, str]]:
        """Round numbers in the game's own coordinates, each with its place along this axis of the map."""
        pixels = self.view.pixels
        rough = LONG_SIDE / self.scale * pixels / _TICKS
        step = next(s for s in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= 0.8 * rough)
        values = np.arange(np.ceil(self.low[axis] * pixels / step), self.high[axis] * pixels / step) * step
        return [(round((v / pixels - self.low[axis]) * self.scale, 1), f"{v + 0:.10g}") for v in values]


def _flat(view: View, points: np.ndarray) -> np.ndarray:
    return np.asarray(points, float)[..., view.axes] * (1, -1 if view.is_side else 1)
