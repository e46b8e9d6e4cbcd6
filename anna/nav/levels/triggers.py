"""Jump pads and teleporters as convex volumes, used both in Godot and in anna's own simulator."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull

from anna.nav.level import Level
from anna.nav.levels.actors import Actor, Kind

_SKIN = 1e-3 * np.vstack((np.eye(3), -np.eye(3)))  # gives a flat area a volume
_MOST_PLANES = 48
# Directions to the faces, edges and corners of a cube. Planes with these normals approximate a round shape.
_COMPASS = np.array([way for way in np.ndindex(3, 3, 3) if way != (1, 1, 1)]) - 1.0


@dataclass(frozen=True, eq=False)
class Trigger:
    """One convex shape of a jump pad or teleporter. It fires when the pilot's capsule enters it."""

    actor: Actor
    low: np.ndarray
    high: np.ndarray
    planes: np.ndarray  # (n, 4): a point is inside if normal · point + offset <= 0 for each

    @property
    def teleports(self) -> bool:
        return self.actor.kind is Kind.TELEPORTER


def triggers_of(level: Level) -> list[Trigger]:
    return [
        Trigger(level.actors[number], corners.min(axis=0), corners.max(axis=0), _planes(corners))
        for number in level.numbers_of(Kind.JUMP_PAD, Kind.TELEPORTER)
        for corners in _shapes(level.triangles[level.owners == number])
    ]


def _shapes(triangles: np.ndarray) -> list[np.ndarray]:
    corners, numbers = np.unique(triangles.reshape(-1, 3).astype(float).round(3), axis=0, return_inverse=True)
    faces = numbers.reshape(-1, 3)
    sides = coo_array(
        (np.ones(faces.size), (faces.ravel(), faces[:, [1, 2, 0]].ravel())), (len(corners),) * 2
    )
    count, labels = connected_components(sides, directed=False)
    return [corners[labels == label] for label in range(count)]


def _planes(corners: np.ndarray) -> np.ndarray:
    hull = ConvexHull((corners[:, None] + _SKIN).reshape(-1, 3))
    normals = np.unique(hull.equations[:, :3].round(2), axis=0)
    normals = normals if len(normals) <= _MOST_PLANES else _COMPASS
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    return np.column_stack((normals, -(corners @ normals.T).max(axis=0)))
