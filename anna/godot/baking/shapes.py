"""Collision shapes as triangles, (n, 3, 3) and anticlockwise seen from outside, in the shape's own frame."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import ConvexHull, QhullError

ShapeKind = (
    Literal["box", "sphere", "capsule", "cylinder", "convex", "concave", "csg", "heightmap", "plane"]
    | Literal["polygon", "segments", "boundary"]
)

ROUND_TOLERANCE = 0.004  # metres that a chord may sag; a sphere's faces sag two ways
_SWELL = 0.003  # corners stand this far out, so that the flat faces straddle the true curve
_MIN_SEGMENTS, _MAX_SEGMENTS = 12, 512
_ROUGH_TOLERANCE, _ROUGH_SEGMENTS = 0.1, (8, 32)  # for trigger areas, of which a level may have thousands
_BLUNT_COSINE = 0.92  # merging normals this close loses at most 3 mm of a 4 cm margin
_Z_AXIS = 2
_Y_TO_Z = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
_NO_TRIANGLES = np.zeros((0, 3, 3))


@dataclass(frozen=True, eq=False)
class Shape:
    """A shape as `scripts/baking/colliders.gd` or `colliders_2d.gd` describes it."""

    kind: ShapeKind
    numbers: np.ndarray
    margin: float = 0.0
    backfaces: bool = False
    # The rest is for 2D, where `numbers` holds so many corners, and then the place of each copy.
    corners: int = 0
    one_way: bool = False
    layer: int | None = None  # in place of its collider's
    tile: float = 0.0  # the height of its tile map's cells, in pixels
    is_isometric: bool = False
    is_belt: bool = False


def box(size: np.ndarray) -> np.ndarray:
    return _UNIT_BOX * size


def capsule(
    radius: float, height: float, axis: int = 1, *, scale: float = 1, rough: bool = False
) -> np.ndarray:
    """Triangulate a capsule whose `height` includes its caps, finely enough to be scaled by `scale`."""
    segments = _segments(radius * scale, rough)
    angles = np.linspace(0, np.pi / 2, segments // 4 + 1)
    swollen = radius + _SWELL / scale
    radii, heights = swollen * np.cos(angles), swollen * np.sin(angles) + max(height / 2 - radius, 0)
    radii[-1] = 0
    triangles = _lathe(np.r_[radii[::-1], radii], np.r_[-heights[::-1], heights], segments)
    return triangles @ _Y_TO_Z.T if axis == _Z_AXIS else triangles


def cylinder(radius: float, height: float, *, scale: float = 1, rough: bool = False) -> np.ndarray:
    radii, heights = np.array([0, 1, 1, 0]) * (radius + _SWELL / scale), np.array([-1, -1, 1, 1]) * height / 2
    return _lathe(radii, heights, _segments(radius * scale, rough))


def convex(points: np.ndarray, margin: float = 0) -> np.ndarray:
    """The hull of the points, with every face moved out by `margin` and the edges between bevelled."""
    hull = _hull(points)
    if hull is None:
        return _NO_TRIANGLES
    if margin > 0:
        return convex(_grown_corners(hull, margin))
    triangles = hull.points[hull.simplices]
    inward = np.einsum("ij,ij->i", face_normals(triangles), hull.equations[:, :3]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return triangles


def mesh(corners: np.ndarray) -> np.ndarray:
    """Convert Godot's flat list of clockwise triangle corners to anticlockwise triangles."""
    return corners[: len(corners) // 9 * 9].reshape(-1, 3, 3)[:, ::-1]


def heightmap(heights: np.ndarray) -> np.ndarray:
    """Triangulate a height map indexed by z and x, with points 1 m apart and centred on the origin."""
    z, x = np.meshgrid(*(np.arange(n, dtype=np.float32) - (n - 1) / 2 for n in heights.shape), indexing="ij")
    return _grid_triangles(np.stack([x, heights, z], axis=-1))


def plane_patch(normal: np.ndarray, point: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return two triangles that cover an infinite plane across the box from `low` to `high`."""
    axis = int(np.argmax(np.abs(normal)))
    first, second = (axis + 1) % 3, (axis + 2) % 3
    corners = np.zeros((2, 2, 3))
    corners[..., first] = [[low[first]], [high[first]]]
    corners[..., second] = [low[second], high[second]]
    corners[..., axis] = (point - corners) @ normal / normal[axis]
    triangles = _grid_triangles(corners)
    return triangles if normal[axis] > 0 else triangles[:, ::-1]


def face_normals(triangles: np.ndarray) -> np.ndarray:
    """The normal of each triangle, with a length of twice the triangle's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def _segments(radius: float, rough: bool) -> int:
    """Return how many sides, a multiple of four, a polygon needs to approximate a circle of `radius`."""
    needed = np.pi * np.sqrt(max(radius, 0) / (2 * (_ROUGH_TOLERANCE if rough else ROUND_TOLERANCE)))
    fewest, most = _ROUGH_SEGMENTS if rough else (_MIN_SEGMENTS, _MAX_SEGMENTS)
    return int(np.clip(4 * np.ceil(needed / 4), fewest, most))


def _lathe(radii: np.ndarray, heights: np.ndarray, segments: int) -> np.ndarray:
    """Triangulate the surface made by revolving a profile, given from the bottom up, about the Y axis."""
    angles = 2 * np.pi * (np.arange(segments + 1) % segments)[:, None] / segments
    x, y, z = np.broadcast_arrays(radii * np.sin(angles), heights, radii * np.cos(angles))
    return _grid_triangles(np.stack([x, y, z], axis=-1))


def _grid_triangles(points: np.ndarray) -> np.ndarray:
    corner, down, across, opposite = points[:-1, :-1], points[1:, :-1], points[:-1, 1:], points[1:, 1:]
    return np.stack([corner, down, across, across, down, opposite], axis=2).reshape(-1, 3, 3)


def _grown_corners(hull: ConvexHull, margin: float) -> np.ndarray:
    """Return points whose convex hull is `hull` grown by `margin`, with bevelled edges."""
    normals = hull.equations[:, None, :3]
    bevels = _unit(normals + hull.equations[hull.neighbors, :3])
    directions = np.concatenate([normals, bevels], axis=1)[:, None]  # by face, corner and direction
    corner_normals = np.zeros_like(hull.points)
    np.add.at(corner_normals, hull.simplices, normals)
    outward = _unit(corner_normals)[hull.simplices, None]
    blunt = (directions * outward).sum(axis=-1, keepdims=True) > _BLUNT_COSINE
    grown = hull.points[hull.simplices, None] + margin * np.where(blunt, outward, directions)
    return np.unique(grown.reshape(-1, 3).round(4), axis=0)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def _hull(points: np.ndarray) -> ConvexHull | None:
    if len(points) < 3 or not np.isfinite(points).all():
        return None
    with suppress(QhullError):
        return ConvexHull(points)
    with suppress(QhullError):  # it is flat, so give it a millimetre of thickness
        return ConvexHull((points[:, None] + 0.0005 * np.r_[np.eye(3), -np.eye(3)]).reshape(-1, 3))
    return None


_UNIT_BOX = convex(np.indices((2, 2, 2)).reshape(3, -1).T - 0.5)
