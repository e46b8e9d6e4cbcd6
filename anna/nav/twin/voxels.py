"""A uniform voxel grid of a level's triangles. Rays cross the grid faster than they descend a BVH."""

from dataclasses import dataclass
from typing import Self

import numpy as np

SIZE = np.array([1.0, 0.5, 1.0])  # metres; low, so that horizontal rays pass above the floor's voxels
_MARGIN = 1e-3
_HEADROOM = 4.0  # metres above the highest triangle, where pilots still look about
_MAX_BOXES = 8_000_000
_MAX_TRIANGLES = 100_000  # with more, most voxels hold too many triangles to be fast
_MAX_ENTRIES = 2_000_000


@dataclass(frozen=True, eq=False)
class Voxels:
    origin: np.ndarray
    shape: np.ndarray  # boxes along x, y and z
    first: np.ndarray  # box b, counted in C order, holds faces[first[b] : first[b + 1]]
    faces: np.ndarray
    edges: np.ndarray  # by face: its first corner, and the two edges from there

    @classmethod
    def of(cls, triangles: np.ndarray) -> Self | None:
        """Build the grid, or return None for a level too large or too detailed to gain from a grid."""
        if not 0 < len(triangles) <= _MAX_TRIANGLES:
            return None
        lows, highs = triangles.min(axis=1) - _MARGIN, triangles.max(axis=1) + _MARGIN
        # Off the round numbers that floors and walls are built on, which would lie in two boxes each.
        # The outermost boxes stay empty.
        origin = (np.floor(lows.min(axis=0) / SIZE) - 1.37) * SIZE
        shape = (highs.max(axis=0) + np.array([0, _HEADROOM, 0]) - origin) // SIZE + 2
        corners = (lows - origin) // SIZE
        spans = (highs - origin) // SIZE - corners + 1
        if not (shape.prod() <= _MAX_BOXES and spans.prod(axis=1).sum() <= _MAX_ENTRIES):
            return None

        shape = shape.astype(int)
        faces, places = all_within(corners.astype(int), spans.astype(int))
        crossed = _plane_crosses(triangles.astype(float), faces, origin + (places + 0.5) * SIZE)
        boxes = np.ravel_multi_index(tuple(places[crossed].T), tuple(shape))
        first = np.bincount(boxes + 1, minlength=shape.prod() + 1).cumsum()
        edges = np.hstack((triangles[:, :1], triangles[:, 1:] - triangles[:, :1]))
        return cls(origin, shape, first, faces[crossed][boxes.argsort(kind="stable")], edges)


def all_within(corners: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List every cell in the blocks given by `corners` and `spans`: its block's index, and its place."""
    counts = spans.prod(axis=1)
    blocks = np.repeat(np.arange(len(counts)), counts)
    ranks, places = np.arange(len(blocks)) - (counts.cumsum() - counts)[blocks], corners[blocks]
    for axis in reversed(range(spans.shape[1])):
        ranks, steps = np.divmod(ranks, spans[blocks, axis])
        places[:, axis] += steps
    return blocks, places


def _plane_crosses(triangles: np.ndarray, faces: np.ndarray, centres: np.ndarray) -> np.ndarray:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    reach = np.abs(normals) @ (SIZE / 2 + _MARGIN)
    return np.abs(((centres - triangles[faces, 0]) * normals[faces]).sum(axis=1)) < reach[faces]
