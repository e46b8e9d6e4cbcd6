"""Directions: for each goal and each point of a roadmap, the next point and the cost of the rest."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import dijkstra

from anna.nav.paths.moves import graph_of
from anna.nav.paths.targets import Target
from anna.nav.planning.roadmap import Arrival, Roadmap

_STRETCH = 3.0  # the weight of the last leap to a goal in the air, so that it starts from near by


class Directions:
    """The goals are numbered as further points, after the roadmap's own."""

    def __init__(self, roadmap: Roadmap, goals: Sequence[Target]) -> None:
        self.roadmap, size = roadmap, len(roadmap.points)
        self.ends = size + np.arange(len(goals))
        self.points = np.vstack((roadmap.points, [goal.point for goal in goals]), dtype=np.float32)
        is_aloft, zeros = np.array([goal.is_aloft for goal in goals]), np.zeros(len(goals), int)
        self.is_landing = np.append(roadmap.arrivals == Arrival.LEAP, is_aloft)
        self.weights = np.append(roadmap.weights, np.where(is_aloft, _STRETCH, 1)).astype(np.float32)
        self.rooms = np.append(roadmap.rooms, zeros + 1).astype(np.float32)
        self.platforms = np.append(roadmap.platforms, zeros)

        backwards = [(roadmap.edges[:, 1], roadmap.edges[:, 0], roadmap.costs)]
        for end, goal in zip(self.ends, goals, strict=True):
            lasts = last_points(roadmap, goal)
            metres = np.linalg.norm(roadmap.points[lasts] - goal.point, axis=1)
            backwards.append((np.full(len(lasts), end), lasts, self.weights[end] * metres + 0.01))
        costs, nexts = dijkstra(
            graph_of(backwards, len(self.points)), indices=self.ends, return_predecessors=True
        )
        self.costs = costs.astype(np.float32)
        # With no route, the way is straight on.
        self.nexts = np.where(nexts < 0, self.ends[:, None], nexts).astype(np.int32)
        is_stop = np.append(roadmap.arrivals == Arrival.STOP, zeros > 0)
        while (passes := is_stop[self.nexts]).any():
            self.nexts[passes] = self.nexts[np.nonzero(passes)[0], self.nexts[passes]]


def last_points(roadmap: Roadmap, goal: Target) -> np.ndarray:
    """Return the points of the roadmap from which a pilot goes straight to the goal."""
    return np.unique(roadmap.places[goal.nodes])
