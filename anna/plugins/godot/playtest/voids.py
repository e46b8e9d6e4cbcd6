"""Where the floor ends over nothing. This comes from the level alone, so no agent has to fall in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from anna.nav.floors import Floors
from anna.nav.grid import Grid
from anna.nav.pilot import Y
from anna.nav.probes import Probes
from anna.plugins.godot.playtest.findings import grouped


@dataclass(frozen=True)
class Void:
    rim: np.ndarray  # points of floor at its edge
    beyond: np.ndarray  # for each of those, the next point, which has nothing under it
    inside: np.ndarray | None = None  # a point in each of its cells; None for the void around the level

    def part(self, chosen: np.ndarray) -> Self:
        return replace(self, rim=self.rim[chosen], beyond=self.beyond[chosen])

    def with_rim_of(self, other: Self) -> Self:
        return replace(
            self, rim=np.vstack((self.rim, other.rim)), beyond=np.vstack((self.beyond, other.beyond))
        )


def find_voids(grid: Grid, nodes: np.ndarray, probes: Probes) -> tuple[Void, list[Void]]:
    """Beside some nodes: the void around the level, and those that floors and walls enclose."""
    kill_plane = _kill_plane(probes, grid.points[nodes])
    floors = Floors(grid, nodes, least_overlap=2.0)
    outer = Void(np.zeros((0, 3)), np.zeros((0, 3)))
    inner: list[Void] = []
    owners = np.full(grid.shape[0] * grid.shape[1], -1)
    for floor in range(len(floors)):
        for void in _beside(grid, floors.nodes_of(floor), probes, kill_plane):
            if void.inside is None:
                outer = outer.with_rim_of(void)
            elif (owner := owners[grid.columns_of(void.inside)].max()) >= 0:  # one shaft, seen from higher up
                inner[owner] = inner[owner].with_rim_of(void)
            else:
                owners[grid.columns_of(void.inside)] = len(inner)
                inner.append(void)
    return outer, inner


def _kill_plane(probes: Probes, floor: np.ndarray) -> float:
    """The height of a hazard that lies under most of the floor, and so marks no place; or NaN."""
    sample = floor[:: 1 + len(floor) // 2000]
    heights = sample[:, Y] - probes.sound(sample)[1]
    return float(np.median(heights[np.isfinite(heights)])) if np.isfinite(heights).mean() > 0.5 else np.nan


def _beside(grid: Grid, floor: np.ndarray, probes: Probes, kill_plane: float) -> Iterator[Void]:
    if not len(floor):
        return
    plan = np.full(grid.shape, -1)
    plan.flat[grid.columns[floor]] = floor
    gaps, nearest = ndimage.distance_transform_edt(plan < 0, return_indices=True)
    # Each column without floor is sounded from the height of the nearest floor.
    columns = np.flatnonzero(plan < 0)
    rims, points = grid.points[plan[tuple(nearest)].flat[columns]], grid.centres(columns)
    points[:, Y] = rims[:, Y]
    solid, hazard = probes.sound(points)
    is_void = np.zeros(grid.shape, bool)
    is_void.flat[columns] = (np.isinf(solid) & np.isinf(hazard)) | (
        (hazard < solid) & (np.abs(points[:, Y] - hazard - kill_plane) < 0.5)
    )

    plan = ndimage.label(is_void)[0]
    labels = plan.flat[columns]
    is_rim = (labels > 0) & (gaps.flat[columns] < 1.5)
    is_outer = np.isin(labels, np.concatenate((plan[0], plan[-1], plan[:, 0], plan[:, -1])))
    yield Void(rims[is_rim & is_outer], points[is_rim & is_outer])
    inner = np.flatnonzero(np.isin(labels, labels[is_rim]) & ~is_outer)
    for cells in (inner[group] for group in grouped(labels[inner])):
        yield Void(rims[cells], points[cells], points[cells]).part(is_rim[cells])
