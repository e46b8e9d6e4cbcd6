"""Ray casts on a level's triangles in numpy, so that baking does not have to start NVIDIA Warp."""

import numpy as np
from scipy.spatial import KDTree

from anna.godot.baking.shapes import face_normals

_BRANCHES = 8
_RAYS_AT_ONCE = 256
_EDGE = 1e-6  # triangles overlap by this fraction, so that no ray slips between two


class RayCaster:
    """Casts batches of rays on triangles, using a bounding volume hierarchy."""

    def __init__(self, triangles: np.ndarray, two_sided: np.ndarray) -> None:
        self._triangles, self._two_sided = triangles, two_sided
        # In this order, triangles that are near in the list are near in the level.
        self._order = KDTree(triangles.mean(axis=1), compact_nodes=False, balanced_tree=False).indices
        low, high = triangles.min(axis=1)[self._order] - 1e-3, triangles.max(axis=1)[self._order] + 1e-3
        self._tiers = [(low, high)]
        while len(low) > _BRANCHES:
            starts = np.arange(0, len(low), _BRANCHES)
            low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
            self._tiers.insert(0, (low, high))

    def cast(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each ray's hit distance as a fraction of its length, and the triangle hit (-1 for none)."""
        shares, faces = np.ones(len(starts)), np.full(len(starts), -1)
        for first in range(0, len(starts), _RAYS_AT_ONCE):
            batch = slice(first, first + _RAYS_AT_ONCE)
            origins, reaches = starts[batch], ends[batch] - starts[batch]
            rays, near = self._candidates(origins, reaches)
            found = self._shares(origins[rays], reaches[rays], near)
            np.minimum.at(shares[batch], rays, found)
            is_first = found == shares[batch][rays]
            faces[batch][rays[is_first]] = near[is_first]
        return shares, faces

    def _candidates(self, origins: np.ndarray, reaches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ray and triangle indices of each pair where the ray crosses the triangle's bounds."""
        inverse = 1 / np.where(reaches == 0, 1e-30, reaches)
        rays, boxes = np.arange(len(origins)), np.zeros(len(origins), int)
        for low, high in self._tiers:
            rays, boxes = rays.repeat(_BRANCHES), (boxes[:, None] * _BRANCHES + np.arange(_BRANCHES)).ravel()
            rays, boxes = rays[boxes < len(low)], boxes[boxes < len(low)]
            one, other = ((side[boxes] - origins[rays]) * inverse[rays] for side in (low, high))
            enters, leaves = np.minimum(one, other).max(axis=1), np.maximum(one, other).min(axis=1)
            crosses = np.maximum(enters, 0) <= np.minimum(leaves, 1)
            rays, boxes = rays[crosses], boxes[crosses]
        return rays, self._order[boxes]

    @np.errstate(divide="ignore", invalid="ignore")  # of a ray that lies in a triangle's plane
    def _shares(self, origins: np.ndarray, reaches: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """Return each ray's hit fraction on its own triangle (Möller-Trumbore), or infinity for a miss."""
        triangles = self._triangles[faces].astype(float)
        corner, second, third = triangles.transpose(1, 0, 2)
        normals = face_normals(triangles)
        facing = -(reaches * normals).sum(axis=1)
        swept = np.cross(origins - corner, reaches)
        u = (swept * (third - corner)).sum(axis=1) / facing
        v = -(swept * (second - corner)).sum(axis=1) / facing
        shares = ((origins - corner) * normals).sum(axis=1) / facing
        is_within = (u >= -_EDGE) & (v >= -_EDGE) & (u + v <= 1 + _EDGE) & (shares >= 0)
        return np.where(is_within & ((facing > 0) | self._two_sided[faces]), shares, np.inf)
