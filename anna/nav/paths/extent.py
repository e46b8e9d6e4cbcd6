"""Chooses the area of a level to survey, which means to search for walkable floor."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from anna.core.errors import InputError
from anna.nav.level import Level, Surface
from anna.nav.levels.outlines import edges_of, normals_of
from anna.nav.levels.view import View
from anna.nav.pilot import Body, X, Y, Z

MAX_COLUMNS = 4_200_000  # a square kilometre for the stock pilot
_FEW_COLUMNS = 400_000  # a level up to this size is surveyed whole
_BARE_SPAN = 150.0  # metres; a longer triangle is bare ground
BEYOND_DETAIL = 30.0  # metres of bare ground that are surveyed around the level's smaller geometry
_BEYOND_WALLS = 4.0  # the same around the walls of a top-down level, where all else is floor
_FIRST_REACH = 48.0


@dataclass(frozen=True, eq=False)
class Extent:
    """A rectangle seen from above. `low` and `high` are its corners, as x and z."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, points: np.ndarray, margin: float = 0.0) -> Self:
        plan = points.reshape(-1, 3)[:, [X, Z]].astype(float)
        return cls(plan.min(axis=0) - margin, plan.max(axis=0) + margin)

    def __and__(self, other: Self) -> Self:
        low = np.maximum(self.low, other.low)
        return type(self)(low, np.maximum(low, np.minimum(self.high, other.high)))

    def columns(self, cell: float) -> float:
        return float(np.prod((self.high - self.low) / cell + 4))

    def cuts(self, whole: Self, points: np.ndarray, margin: float) -> np.ndarray:
        """Return a mask of the points within `margin` of a side where this rectangle cuts `whole` short."""
        plan = points[:, [X, Z]]
        near_low = (plan < self.low + margin) & (self.low > whole.low)
        return (near_low | ((plan > self.high - margin) & (self.high < whole.high))).any(axis=1)


@dataclass(frozen=True)
class Plan:
    cell: float
    floors: Extent  # around all the level's floors
    stages: list[Extent]  # growing areas; each is surveyed only if paths lead out of the previous area
    heights: tuple[float, float]
    starts: np.ndarray  # where play begins, if the level says


def plan_survey(level: Level, body: Body, walk: float) -> Plan:
    """Choose the cell size and areas for mapping the floor. `walk` is the metres covered in an episode."""
    # Small enough that the cells around a pilot never lie beyond a thin wall.
    view = level.view
    cell = min(max(1.25 * min(body.radius, body.height / 2), 0.2), 1.0)
    scenery = level.scenery(body.collision_mask)
    triangles, surfaces = level.triangles[scenery].astype(float), level.surfaces[scenery]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    floors = triangles[np.abs(normals[:, Y]) > body.min_floor_normal * np.linalg.norm(normals, axis=1)]
    if not len(floors):
        raise no_floor("has no floor that the pilot collides with")
    lowest = max(floors[..., Y].min() - 1, -math.inf if level.kill_height is None else level.kill_height)
    heights = float(lowest), float(floors[..., Y].max()) + 1
    starts = level.spawns if len(level.spawns) or not level.player else np.array([level.player.feet])
    whole = Extent.around(floors)
    if whole.columns(cell) <= _FEW_COLUMNS and not view.is_2d:  # there, only a boundary is endless
        return Plan(cell, whole, [whole], heights, starts)

    is_endless = (surfaces & Surface.ENDLESS) != 0
    is_wall = ((surfaces & Surface.EDGE) != 0) & ~is_endless
    detail = triangles[is_wall | (np.ptp(triangles, axis=1).max(axis=1) < _BARE_SPAN)].reshape(-1, 3)
    features = np.vstack((detail, starts, level.targets))
    features = features if len(features) else floors.mean(axis=(0, 1))[None]
    is_walled = view.is_top_down and len(detail) and not is_endless.any()
    bounds = _on_boundaries(edges_of(triangles[is_endless], surfaces[is_endless], view)[0], features, view)
    useful = whole & Extent.around(
        np.vstack((features, bounds)), _BEYOND_WALLS if is_walled else BEYOND_DETAIL
    )
    anchors = starts if len(starts) else level.targets
    if useful.columns(cell) <= (
        MAX_COLUMNS if view.is_side or not len(anchors) else view.is_2d * _FEW_COLUMNS
    ):
        return Plan(cell, whole, [useful], heights, starts)
    anchors = anchors if len(anchors) else np.median(features, axis=0)[None]
    reaches = [_FIRST_REACH * 2**n for n in range(8) if _FIRST_REACH * 2**n < 0.7 * walk and len(starts)]
    stages = [useful & Extent.around(anchors, reach) for reach in (*reaches, min(walk, 1000 * cell))]
    if stages[0].columns(cell) > MAX_COLUMNS:
        raise _too_far_apart(Extent.around(anchors), cell, view)
    return Plan(cell, whole, [each for each in stages if each.columns(cell) <= MAX_COLUMNS], heights, starts)


def _on_boundaries(edges: np.ndarray, features: np.ndarray, view: View) -> np.ndarray:
    """The point of each 2D world boundary that is nearest to the features, since these may wall a room."""
    middle, normals = features.mean(axis=0)[view.axes], normals_of(edges)
    gaps = ((middle - edges[:, 0]) * normals).sum(axis=1, keepdims=True)
    points = np.zeros((len(edges), 3))
    points[:, view.axes] = middle - gaps * normals
    return points[gaps[:, 0] > 0]  # a boundary's other edges face away


def no_floor(problem: str) -> InputError:
    return InputError(
        f"The level {problem}.",
        "Give the ground a collision shape (for CSG, turn on use_collision) on a layer in "
        "godot.pilot.collision_mask. If a 2D level is seen from above, add --view top-down. A task other "
        "than navigation needs an agent node in the scene: `anna init` writes an example.",
    )


def _too_far_apart(markers: Extent, cell: float, view: View) -> InputError:
    (across, along), side = markers.high - markers.low, math.sqrt(MAX_COLUMNS) * cell
    span, most = (
        f"{x * view.pixels:,.0f} × {view.length(z, ',.0f')}" for x, z in ((across, along), (side, side))
    )
    return InputError(
        f"The level's markers span {span}, and the most floor that anna surveys for this pilot is the "
        f"area of {most}.",
        "Train on one part at a time: leave out the other markers with --ignore.",
    )
