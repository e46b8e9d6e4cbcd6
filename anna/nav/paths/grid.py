"""A layered grid of the places where the pilot (anna's stock character) can stand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anna.nav.pilot import X, Y, Z

_FEW_LAYERS = 6
_COLUMN_GAP = 4e6  # more than any difference in height


@dataclass(frozen=True, eq=False)
class Grid:
    """A grid of square cells ("columns") seen from above, each with a node for every floor in it.

    A node is a place to stand. The outermost columns are empty, so a node's neighbours always have an index.
    """

    origin: np.ndarray  # the centre of column (0, 0), as x and z
    cell: float
    shape: tuple[int, int]  # columns along x and z
    points: np.ndarray  # (nodes, 3), ordered by column, and downwards within one
    columns: np.ndarray  # (nodes,) the flat index of each node's column

    @property
    def is_one_row(self) -> bool:
        """As in a side view."""
        return self.shape[1] == 3

    @cached_property
    def first(self) -> np.ndarray:
        """Column c holds the nodes from `first[c]` to `first[c + 1]`."""
        return np.searchsorted(self.columns, np.arange(self.shape[0] * self.shape[1] + 1)).astype(np.int32)

    @cached_property
    def _heights(self) -> np.ndarray:
        """The floor heights by layer and column, infinite where there is no floor."""
        layers = np.arange(len(self.columns)) - self.first[self.columns]
        heights = np.full((layers.max() + 1, len(self.first) - 1), np.inf, np.float32)
        heights[layers, self.columns] = self.points[:, Y]
        return heights

    @cached_property
    def _last(self) -> np.ndarray:
        """The farthest position that still has four columns around it, in cells along x and z."""
        return np.array(self.shape, np.float32)[:, None] - 1.01

    @cached_property
    def _square(self) -> np.ndarray:
        """The index offsets of a 2 × 2 block of columns from its first column."""
        return np.array([[0], [1], [self.shape[1]], [self.shape[1] + 1]])

    def node_at(self, columns: np.ndarray, height: np.ndarray, tolerance: float) -> np.ndarray:
        """Return each column's node nearest to `height`, or -1 if none is within the tolerance."""
        if len(self._heights) > _FEW_LAYERS:
            return self._search(columns, height, tolerance)
        first = self.first.take(columns)
        nodes = np.full(first.shape, -1, np.int32)
        least = np.full(first.shape, tolerance, np.float32)
        for layer, heights in enumerate(self._heights):
            gap = np.abs(heights.take(columns) - height)
            nodes = np.where(gap < least, first + layer, nodes)
            least = np.minimum(least, gap)
        return nodes

    @cached_property
    def _keys(self) -> np.ndarray:
        """A rising number for each node, between two that are no node's."""
        return np.concatenate(([-np.inf], self.columns * _COLUMN_GAP - self.points[:, Y], [np.inf]))

    def _search(self, columns: np.ndarray, height: np.ndarray, tolerance: float) -> np.ndarray:
        """As `node_at`, in a time that does not grow with the floors that a tall level stacks up."""
        keys = columns * _COLUMN_GAP - height
        after = np.searchsorted(self._keys, keys).clip(1, len(self._keys) - 1)
        nearest = after - (keys - self._keys[after - 1] <= self._keys[after] - keys)
        return np.where(np.abs(self._keys[nearest] - keys) < tolerance, nearest - 1, -1).astype(np.int32)

    def columns_of(self, points: np.ndarray) -> np.ndarray:
        cells = ((points[:, [X, Z]] - self.origin) / self.cell).round().astype(np.intp)
        return np.ravel_multi_index(tuple(cells.T), self.shape, mode="clip")

    def centres(self, columns: np.ndarray) -> np.ndarray:
        i, j = np.divmod(columns, self.shape[1])
        return np.column_stack((self.origin[0] + i * self.cell, 0 * i, self.origin[1] + j * self.cell))

    def below(self, points: np.ndarray) -> np.ndarray:
        """Return the highest grid node under each point, or -1 where there is none."""
        columns = self.columns_of(points)
        is_under = self._heights[:, columns] <= points[:, Y]
        return np.where(is_under.any(axis=0), self.first[columns] + is_under.argmax(axis=0), -1)

    def around(self, feet: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the 4 grid nodes around each point (-1 for none) and their bilinear weights, as (4, n)."""
        cells = (feet.T[[X, Z]] - self.origin[:, None]) / self.cell
        cells = np.minimum(np.maximum(cells, 0), self._last)
        corner = np.floor(cells)
        columns = (corner[0] * self.shape[1] + corner[1]).astype(np.intp) + self._square
        nodes = self.node_at(columns, feet[:, Y], tolerance)
        shares = np.empty((2, *cells.shape), cells.dtype)  # of the near and of the far side, along x and z
        np.subtract(1, np.subtract(cells, corner, out=shares[1]), out=shares[0])
        weights = (shares[:, None, 0] * shares[None, :, 1]).reshape(4, -1)
        return nodes, (weights + 1e-4) * (nodes >= 0)

    def nearest(self, feet: np.ndarray, tolerance: float) -> np.ndarray:
        nodes, weights = self.around(feet, tolerance)
        return nodes[weights.argmax(axis=0), np.arange(len(feet))]
