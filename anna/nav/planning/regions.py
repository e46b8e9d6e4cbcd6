"""Divides the floor into regions: small open areas, each around a hub that can be walked to in a line."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from anna.nav.paths.surface import Walkable

# In cells: the room that a hub needs, and how far its region then reaches. Open floor gets large regions.
_SIZES = ((5, 7.5), (2.5, 5), (1, 3.5), (0, 2.5))
MOST_ROOM = 6.0  # metres; more makes no difference to a pilot


@dataclass(frozen=True, eq=False)
class Regions:
    hubs: np.ndarray  # by region: its hub, as a grid node
    of_node: np.ndarray  # these three are by grid node
    to_hub: np.ndarray  # metres
    rooms: np.ndarray  # metres to the nearest wall or edge

    @classmethod
    def of(cls, walkable: Walkable) -> Self:
        grid = walkable.grid
        both_ways = walkable.walks.minimum(walkable.walks.T).astype(np.float64).tocsr()
        rims = np.flatnonzero(~walkable.roomy)
        rooms = np.minimum(dijkstra(both_ways, indices=rims, min_only=True, limit=MOST_ROOM), MOST_ROOM)
        hubs = _choose_hubs(grid.points, both_ways, rooms, grid.cell)
        to_hub, _, nearest = dijkstra(both_ways, indices=hubs, min_only=True, return_predecessors=True)
        return cls(hubs, np.searchsorted(hubs, nearest), to_hub, rooms)


def first_of_each(keys: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Return the index of the cheapest item for each distinct row of the integers `keys`."""
    order = np.lexsort((costs, *keys.T))
    return order[np.diff(keys[order], axis=0, prepend=keys[order[:1]] - 1).any(axis=1)]


def _choose_hubs(points: np.ndarray, walks: csr_array, rooms: np.ndarray, cell: float) -> np.ndarray:
    """Cover the floor with hubs, the roomiest first."""
    areas = connected_components(walks, directed=False)[1]
    ranks = 1e-3 * np.random.default_rng(0).random(len(points)) - rooms
    is_covered, hubs = np.zeros(len(points), bool), []
    for least_room, cells in _SIZES:
        reach = cells * cell
        while len(nodes := np.flatnonzero(~is_covered & (rooms >= (least_room - 0.1) * cell))):
            tiles = np.column_stack((np.floor(points[nodes] / reach).astype(int), areas[nodes]))
            nodes = nodes[first_of_each(tiles, ranks[nodes])]
            nodes = nodes[np.argsort(ranks[nodes])]
            places = np.column_stack((points[nodes], 2 * reach * areas[nodes]))
            nodes = np.delete(nodes, KDTree(places).query_pairs(reach, output_type="ndarray")[:, 1])
            is_covered |= np.isfinite(dijkstra(walks, indices=nodes, min_only=True, limit=reach))
            hubs.append(nodes)
    return np.sort(np.concatenate(hubs))
