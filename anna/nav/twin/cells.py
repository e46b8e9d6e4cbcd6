"""A uniform grid of a 2D level's edges."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from anna.nav.levels.outlines import normals_of
from anna.nav.twin.voxels import all_within

_SIZE = 2.0  # metres
_MOST_CELLS = 4_000_000
_MARGIN = 1e-2


@dataclass(frozen=True, eq=False)
class Cells:
    """Its fields are those of the kernels' `Outlines`."""

    origin: np.ndarray
    cell: float
    shape: np.ndarray
    first: np.ndarray
    members: np.ndarray

    @classmethod
    def of(cls, edges: np.ndarray) -> Self:
        corners = edges.reshape(-1, 2) if len(edges) else np.zeros((1, 2))
        cell = max(_SIZE, math.sqrt(np.prod(np.ptp(corners, axis=0) + 1) / _MOST_CELLS))
        origin = corners.min(axis=0) - 0.37 * cell  # off the round numbers that tiles lie on
        shape = ((corners.max(axis=0) + _MARGIN - origin) // cell + 1).astype(int)
        lows, highs = ((each - origin) // cell for each in (edges.min(1) - _MARGIN, edges.max(1) + _MARGIN))
        members, places = all_within(lows.astype(int), (highs - lows + 1).astype(int))
        normals = normals_of(edges.astype(float))[members]
        gaps = np.abs(((origin + (places + 0.5) * cell - edges[members, 0]) * normals).sum(axis=1))
        crossed = gaps < np.abs(normals).sum(axis=1) * cell / 2 + _MARGIN
        numbers = places[crossed, 0] * shape[1] + places[crossed, 1]
        first = np.bincount(numbers + 1, minlength=shape.prod() + 1).cumsum()
        return cls(origin, cell, shape, first, members[crossed][numbers.argsort(kind="stable")])
