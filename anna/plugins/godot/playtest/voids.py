"""Finds voids (gaps in the floor with nothing below) from the level's geometry, without playing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from anna.nav.paths.grid import Grid
from anna.nav.pictures.floors import Floors
from anna.nav.pilot import UP, Y
from anna.nav.twin.probes import Probes
from anna.plugins.godot.playtest.findings import grouped


@dataclass(frozen=True)
class Void:
    rim: np.ndarray  # points of floor at its edge
    beyond: np.ndarray  # for each rim point, the adjacent point that has nothing under it
    inside: np.ndarray | None = None  # a point in each of its cells; None for the void around the level

    @property
    def cover(self) -> np.ndarray:
        return self.beyond if self.inside is None else self.inside

    def part(self, chosen: np.ndarray) -> Self:
        return replace(self, rim=self.rim[chosen], beyond=self.beyond[chosen])

    def with_rim_of(self, other: Self) -> Self:
        return replace(
            self, rim=np.vstack((self.rim, other.rim)), beyond=np.vstack((self.beyond, other.beyond))
        )


class Voids:
    def __init__(self, grid: Grid, floor: np.ndarray, probes: Probes) -> None:
        self._grid, self._probes = grid, probes
        self.kill_plane = self._find_kill_plane(grid.points[floor])
        self.outer = Void(np.zeros((0, 3)), np.zeros((0, 3)))  # around the level
        self.inner: list[Void] = []  # enclosed by floors and walls

        floors = Floors(grid, floor, least_overlap=2.0)
        owners = np.full(grid.shape[0] * grid.shape[1], -1)
        for void in (void for n in range(len(floors)) for void in self._beside(floors.nodes_of(n))):
            if void.inside is None:
                self.outer = self.outer.with_rim_of(void)
            elif (owner := owners[grid.columns_of(void.inside)].max()) >= 0:  # one shaft, seen from higher up
                self.inner[owner] = self.inner[owner].with_rim_of(void)
            else:
                owners[grid.columns_of(void.inside)] = len(self.inner)
                self.inner.append(void)

    def _lie_under(self, points: np.ndarray) -> np.ndarray:
        """For each point, whether an agent there would fall and hit nothing, or only a kill plane."""
        solid, hazard = self._probes.sound(points)
        is_killed = (hazard < solid) & (np.abs(points[:, Y] - hazard - self.kill_plane) < 0.5)
        return is_killed | (np.isinf(solid) & np.isinf(hazard))

    def _find_kill_plane(self, floor: np.ndarray) -> float:
        """The height of a hazard under most of the floor, which is treated as a kill plane; or NaN."""
        sample = floor[:: 1 + len(floor) // 2000]
        heights = sample[:, Y] - self._probes.sound(sample)[1]
        is_over = np.isfinite(heights)
        return float(np.median(heights[is_over])) if is_over.mean() > 0.5 else np.nan

    def _beside(self, floor: np.ndarray) -> Iterator[Void]:
        if not len(floor):
            return
        grid = self._grid
        plan = np.full(grid.shape, -1)
        plan.flat[grid.columns[floor]] = floor
        gaps, nearest = ndimage.distance_transform_edt(plan < 0, return_indices=True)
        # A ray goes down each column without floor, from the height of the nearest floor.
        columns = np.flatnonzero(plan < 0)
        rims, points = grid.points[plan[tuple(nearest)].flat[columns]], grid.centres(columns)
        points[:, Y] = rims[:, Y]
        is_void = np.zeros(grid.shape, bool)
        is_void.flat[columns] = self._lie_under(points)

        plan = ndimage.label(is_void, np.ones((3, 3)))[0]
        labels = plan.flat[columns]
        is_rim = (labels > 0) & (gaps.flat[columns] < 1.5)
        # A solid that overhangs the edge looks like a void from inside, so skip voids behind a wall.
        is_rim[is_rim] = self._probes.look(rims[is_rim] + 0.5 * UP, (points - rims)[is_rim]) == 0
        is_outer = np.isin(labels, np.concatenate((plan[0], plan[-1], plan[:, 0], plan[:, -1])))
        yield Void(rims[is_rim & is_outer], points[is_rim & is_outer])
        inner = np.flatnonzero(np.isin(labels, labels[is_rim]) & ~is_outer)
        for cells in (inner[group] for group in grouped(labels[inner])):
            yield Void(rims[cells], points[cells], points[cells]).part(is_rim[cells])
