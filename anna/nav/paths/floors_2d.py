"""Finds where the pilot can stand in a 2D level."""

import numpy as np
import warp as wp

from anna.nav.levels.outlines import edges_of, normals_of
from anna.nav.paths.extent import Extent, Plan
from anna.nav.paths.grid import Grid
from anna.nav.pilot import Body, Y
from anna.nav.twin.kernels import survey as kernels
from anna.nav.twin.voxels import all_within
from anna.nav.twin.world import DeviceWorld

_TOEHOLD = 0.05  # the share of its half width by which a pilot must overlap a ledge
_CLEAR = 0.005  # metres above the floor at which a pilot is put down
_SAME_FLOOR = 0.1  # metres


def find_floors_2d(world: DeviceWorld, body: Body, plan: Plan, extent: Extent) -> Grid:
    """From the side, the grid is one row of columns between two empty rows."""
    cell, is_side = plan.cell, body.view.is_side
    origin = ((np.floor(extent.low / cell) - 2.37) * cell).astype(np.float32)
    across, along = (np.ceil((extent.high - origin) / cell) + 3).astype(int).tolist()
    if is_side:
        origin[1], along = -cell, 3
        places, heights = _over_floors(world, body, plan, origin[0], across)
        columns = along * places + 1
    else:
        columns = np.arange(across * along).reshape(across, along)[1:-1, 1:-1].ravel()
        heights = np.zeros(len(columns))
    empty = Grid(origin, cell, (across, along), np.zeros((0, 3), np.float32), columns[:0])
    spots = world.array(empty.centres(columns) + np.outer(heights, (0, 1, 0)), wp.vec3)
    fits = world.array(np.zeros(len(columns), bool), wp.bool)
    world.run(kernels.try_spots, spots, fits, cell)

    points, columns = spots.numpy()[fits.numpy()], columns[fits.numpy()]
    order = np.lexsort((-points[:, Y], columns))
    points, columns = points[order], columns[order].astype(np.int32)
    is_new = (np.diff(columns, prepend=-1) != 0) | (np.diff(points[:, Y], prepend=np.inf) < -_SAME_FLOOR)
    return Grid(origin, cell, (across, along), points[is_new], columns[is_new])


def _over_floors(
    world: DeviceWorld, body: Body, plan: Plan, left: float, across: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each floor and each column in which the pilot's box overlaps it: the column, and the feet's y."""
    level, reach = world.level, (1 - _TOEHOLD) * body.radius
    solid = level.scenery(body.collision_mask)
    edges = edges_of(level.triangles[solid], level.surfaces[solid], level.view)[0].astype(float)
    rights, lefts = edges[normals_of(edges)[:, 1] >= body.min_floor_normal].transpose(1, 0, 2)
    firsts = np.ceil((lefts[:, 0] - reach - left) / plan.cell).clip(1, across).astype(int)
    lasts = np.floor((rights[:, 0] + reach - left) / plan.cell).clip(0, across - 2).astype(int)
    floors, places = all_within(firsts[:, None], np.maximum(lasts - firsts + 1, 0)[:, None])
    rights, lefts, middles = rights[floors], lefts[floors], left + places[:, 0] * plan.cell
    uphill = middles + body.radius * np.sign(rights[:, 1] - lefts[:, 1])  # the corner that a box rests on
    shares = ((uphill - lefts[:, 0]) / (rights[:, 0] - lefts[:, 0])).clip(0, 1)
    heights = lefts[:, 1] + shares * (rights[:, 1] - lefts[:, 1]) + _CLEAR
    return places[heights > plan.heights[0], 0], heights[heights > plan.heights[0]]
