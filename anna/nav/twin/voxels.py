"""A uniform voxel grid of a level's triangles. Rays cross the grid faster than they descend a BVH."""

from dataclasses import dataclass
from typing import Self

import numpy as np

LANES = 8  # triangles in a packet, which a CPU tests against a ray all at once

# In metres. A level takes the first at which most voxels fill no more than `_USUAL_PACKETS`.
_SIZES = ((4.0, 1.0, 4.0), (2.0, 1.0, 2.0), (1.0, 0.5, 1.0))
_USUAL_PACKETS = 2
_MARGIN = 1e-3
_HEADROOM = 4.0  # metres above the highest triangle, where pilots still look about
_MAX_BOXES = 8_000_000
_MAX_TRIANGLES = 100_000  # with more, most voxels hold too many triangles to be fast
_MAX_ENTRIES = 2_000_000
_MAX_PACKETS = 100_000  # of 416 bytes


@dataclass(frozen=True, eq=False)
class Voxels:
    origin: np.ndarray
    size: np.ndarray  # of a box
    shape: np.ndarray  # boxes along x, y and z
    first: np.ndarray  # box b, counted in C order, holds the packets from first[b] to first[b + 1]
    faces: np.ndarray  # (packets, LANES), with -1 in unused lanes

    @classmethod
    def of(cls, triangles: np.ndarray) -> Self | None:
        """Build the grid, or return None for a level too large or too detailed to gain from a grid."""
        if not 0 < len(triangles) <= _MAX_TRIANGLES:
            return None
        voxels = None
        for size in _SIZES:
            if not (finer := cls._of_size(triangles, np.array(size))):
                break
            voxels, packets = finer, np.diff(finer.first)
            if np.mean(packets[packets > 0]) <= _USUAL_PACKETS:
                break
        return voxels

    @classmethod
    def _of_size(cls, triangles: np.ndarray, size: np.ndarray) -> Self | None:
        lows, highs = triangles.min(axis=1) - _MARGIN, triangles.max(axis=1) + _MARGIN
        # Off the round numbers that floors and walls are built on, which would lie in two boxes each.
        # The outermost boxes stay empty.
        origin = ((np.floor(lows.min(axis=0) / size) - 1.37) * size).astype(np.float32)
        shape = (highs.max(axis=0) + np.array([0, _HEADROOM, 0]) - origin) // size + 2
        corners = (lows - origin) // size
        spans = (highs - origin) // size - corners + 1
        if not (shape.prod() <= _MAX_BOXES and spans.prod(axis=1).sum() <= _MAX_ENTRIES):
            return None

        shape = shape.astype(int)
        faces, places = all_within(corners.astype(int), spans.astype(int))
        crossed = _crosses(triangles.astype(float), faces, origin + (places + 0.5) * size, size)
        boxes = np.ravel_multi_index(tuple(places[crossed].T), tuple(shape))
        counts = np.bincount(boxes + 1, minlength=shape.prod() + 1)
        first = (-(-counts // LANES)).cumsum()
        if not 0 < first[-1] <= _MAX_PACKETS:
            return None
        order = boxes.argsort(kind="stable")
        lanes = np.full(first[-1] * LANES, -1)
        lanes[np.arange(len(order)) + (first * LANES - counts.cumsum())[boxes[order]]] = faces[crossed][order]
        return cls(origin, size, shape, first, lanes.reshape(-1, LANES))

    def packets(self, triangles: np.ndarray, is_two_sided: np.ndarray) -> np.ndarray:
        """The fields of the kernels' `Packet`, as (packets, 13, LANES)."""
        corners = triangles[:, 0].astype(float)
        first, second = triangles[:, 1] - corners, triangles[:, 2] - corners
        normals = np.cross(first, second)
        areas = np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
        normals /= areas
        axes = np.stack((normals, np.cross(second, normals) / areas, np.cross(normals, first) / areas), 1)

        boxes = np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))
        anchors = self.origin + np.column_stack(np.unravel_index(boxes, tuple(self.shape))) * self.size
        packets = np.zeros((len(boxes), 13, LANES), np.float32)
        for lane, faces in enumerate(self.faces.T):
            offsets = np.einsum("pij,pj->pi", axes[faces], anchors - corners[faces])
            packets[:, :12, lane] = np.dstack((axes[faces], offsets)).reshape(-1, 12)
            packets[:, 12, lane] = ~is_two_sided[faces]
            packets[faces < 0, :, lane] = 0
        return packets


def all_within(corners: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List every cell in the blocks given by `corners` and `spans`: its block's index, and its place."""
    counts = spans.prod(axis=1)
    blocks = np.repeat(np.arange(len(counts)), counts)
    ranks, places = np.arange(len(blocks)) - (counts.cumsum() - counts)[blocks], corners[blocks]
    for axis in reversed(range(spans.shape[1])):
        ranks, steps = np.divmod(ranks, spans[blocks, axis])
        places[:, axis] += steps
    return blocks, places


def _crosses(triangles: np.ndarray, faces: np.ndarray, centres: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Whether each face may cross its box: its plane does, and the box is not beyond one of its edges."""
    edges = np.roll(triangles, -1, axis=1) - triangles
    normals = np.cross(edges[:, 0], edges[:, 1])

    def beyond(ways: np.ndarray, corner: int) -> np.ndarray:
        reach = np.abs(ways) @ (size / 2 + _MARGIN)
        return ((centres - triangles[faces, corner]) * ways[faces]).sum(axis=1) >= reach[faces]

    outside = [beyond(np.cross(edges[:, corner], normals), corner) for corner in range(3)]
    return ~np.any([beyond(normals, 0), beyond(-normals, 0), *outside], axis=0)
