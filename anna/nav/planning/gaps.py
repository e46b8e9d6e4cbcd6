"""The narrowest gaps between floors. A survey leaps at full speed, and so overshoots small landings."""

import math

import numpy as np
from scipy.spatial import KDTree

from anna.nav.paths.surface import Walkable
from anna.nav.pilot import Body, Y
from anna.nav.planning.regions import Regions, first_of_each

_WIDEST = 4.0  # metres
_SPACING = 1.0  # metres between the nodes of a rim that are considered


def narrow_gaps(walkable: Walkable, regions: Regions, body: Body) -> tuple[np.ndarray, np.ndarray]:
    """Return the grid nodes at both ends of the shortest way from each region to each other floor near it."""
    points, patches = walkable.grid.points, walkable.patches
    rims = np.flatnonzero(~walkable.roomy & (not body.view.is_top_down))
    tiles = np.column_stack((np.floor(points[rims] / _SPACING).astype(int), patches[rims]))
    rims = rims[first_of_each(tiles, -regions.rooms[rims])]
    pairs = rims[KDTree(points[rims]).query_pairs(math.hypot(_WIDEST, body.rise), output_type="ndarray")]
    pairs = pairs[patches[pairs[:, 0]] != patches[pairs[:, 1]]]
    firsts, seconds = np.vstack((pairs, pairs[:, ::-1])).T
    ways = points[seconds] - points[firsts]
    spans = np.linalg.norm(ways[:, ::2], axis=1)
    fits = (ways[:, Y] <= body.rise + body.step_height) & (spans > 2 * body.radius) & (spans < _WIDEST)
    firsts, seconds = firsts[fits], seconds[fits]
    best = first_of_each(np.column_stack((regions.of_node[firsts], patches[seconds])), spans[fits])
    return firsts[best], seconds[best]
