"""Lists of moves between nodes, and the graphs made of them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from anna.nav.levels.view import View

LEAP_COST = 1.0  # in metres, so that a path prefers the ground

Moves = tuple[np.ndarray, np.ndarray, np.ndarray]  # from, to, metres


def leap_cost(ways: np.ndarray, runs: np.ndarray, view: View) -> np.ndarray:
    """`runs` are the metres that could be run in each leap's time. They count where most moves are leaps."""
    return np.maximum(np.linalg.norm(ways, axis=1), runs * view.is_side) + LEAP_COST


def graph_of(moves: list[Moves], size: int) -> csr_array:
    sources, targets, metres = (np.concatenate(part) for part in zip(*moves, strict=True))
    # A sparse array would add up the moves that join the same two nodes: keep the shortest.
    order = np.argsort(metres, kind="stable")
    kept = order[np.unique((sources.astype(np.int64) * size + targets)[order], return_index=True)[1]]
    ends = sources[kept].astype(np.int32), targets[kept].astype(np.int32)
    return csr_array((metres[kept].astype(np.float32), ends), shape=(size, size))


def led_to(moves: csr_array, nodes: np.ndarray) -> np.ndarray:
    """Return a mask of the nodes that can be reached from any of `nodes`."""
    return np.isfinite(dijkstra(moves, indices=nodes, unweighted=True, min_only=True))
