"""Where to stand a player so that it is inside an area."""

from dataclasses import dataclass

import numpy as np

from anna.godot.player.session import X, Y, Z

_FLAT = 0.7  # the least cosine of a floor's slope
_OVERLAP = 0.05  # metres by which the body must reach into the area
_SHARES = (0.5, 0.3, 0.7, 0.1, 0.9)  # fractions of the area's width to try, the middle first
_ASKEW = 1e-3  # keeps the lines off the edges between triangles


@dataclass(frozen=True)
class Spot:
    feet: np.ndarray
    has_floor: bool


def spot_in(area: np.ndarray, solids: np.ndarray, height: float) -> Spot | None:
    """Find a place for the player inside an area, on a floor if possible. Both arrays are triangles."""
    low, high = area.min(axis=(0, 1)), area.max(axis=(0, 1))
    reach = np.array([0, height, 0])
    solids = solids[((solids.max(axis=1) >= low - reach) & (solids.min(axis=1) <= high + reach)).all(axis=1)]
    shares = sorted(
        ((x, z) for x in _SHARES for z in _SHARES), key=lambda s: abs(s[0] - 0.5) + abs(s[1] - 0.5)
    )
    points = low[[X, Z]] + np.array(shares) * (high - low)[[X, Z]] + (_ASKEW, 2 * _ASKEW)
    # An area of several shapes may lie between all those points.
    points = np.vstack((points, area[:: max(1, len(area) // 16)].mean(axis=1)[:, [X, Z]]))
    in_air = None
    for x, z in points.tolist():
        span, _ = _crossings(area, x, z)
        if not len(span):
            continue
        bottom, top = span.min(), span.max()
        heights, upward = _crossings(solids, x, z)
        floors = heights[(upward > _FLAT) & (heights > bottom - height + _OVERLAP) & (heights < top - 1e-3)]
        for y in np.sort(floors)[::-1]:
            if _has_room(y, height, heights, upward):
                return Spot(np.array([x, y, z]), has_floor=True)
        for y in (max(bottom, top - height / 2), bottom - height / 2, bottom - height + _OVERLAP):
            if in_air is None and _has_room(y, height, heights, upward):
                in_air = Spot(np.array([x, y, z]), has_floor=False)
    return in_air


def _has_room(feet: float, height: float, heights: np.ndarray, upward: np.ndarray) -> bool:
    """Whether a body fits at height `feet`, given the heights and normals of the faces in its column."""
    lowest = np.where(upward < 0, feet - 0.01, feet + 0.01)
    return not ((heights > lowest) & (heights < feet + height)).any()


def _crossings(triangles: np.ndarray, x: float, z: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the heights at which a vertical line meets the triangles, and the y of each one's normal."""
    flat = triangles[:, :, [X, Z]] - (x, z)
    ahead = np.roll(flat, -1, axis=1)
    sides = flat[..., 0] * ahead[..., 1] - flat[..., 1] * ahead[..., 0]
    met = ((sides >= 0).all(axis=1) | (sides <= 0).all(axis=1)) & (abs(sides.sum(axis=1)) > 1e-9)
    corners, weights = triangles[met].astype(float), np.roll(sides[met], -1, axis=1)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    heights = (corners[:, :, Y] * weights).sum(axis=1) / weights.sum(axis=1)
    return heights, normals[:, Y] / np.linalg.norm(normals, axis=1)
