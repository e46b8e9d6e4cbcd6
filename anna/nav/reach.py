"""What can be reached from a level's starts, and from where there is a way on."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from anna.nav.grid import Grid
from anna.nav.level import Level
from anna.nav.pilot import Body, X, Y, Z
from anna.nav.surface import Walkable

ROOMY_PART = 400  # nodes; a smaller part of the floor around a start is a perch or a cell
_LEAST_TOUR = 32  # nodes


def floor_under(grid: Grid, markers: np.ndarray, body: Body) -> np.ndarray:
    """The node that each marker stands on or floats over, or -1."""
    nodes = np.full(len(markers), -1)
    for number, marker in enumerate(markers):
        offsets = grid.points - marker
        aside = np.hypot(offsets[:, X], offsets[:, Z])
        near = np.flatnonzero((aside < 2 * grid.cell + 0.5) & (offsets[:, Y] < 0.5 * body.height))
        if len(near):
            nodes[number] = near[np.argmin(3 * aside[near] + np.abs(offsets[near, Y]))]
    return nodes


def player_floor(grid: Grid, level: Level, body: Body) -> np.ndarray:
    """The node under the level's own player, if there is one."""
    nodes = floor_under(grid, np.array([level.player.feet] if level.player else []), body)
    return nodes[nodes >= 0]


def led_to(moves: csr_array, nodes: np.ndarray) -> np.ndarray:
    """By node: whether a path leads there from any of some nodes."""
    return np.isfinite(dijkstra(moves, indices=nodes, unweighted=True, min_only=True))


def home_part(moves: csr_array, parts: np.ndarray, start: int) -> int:
    """The part that is played from a start: its own, unless that is a perch over a larger one."""
    sizes, reached = np.bincount(parts), parts[led_to(moves, np.array([start]))]
    own, largest = parts[start], reached[sizes[reached].argmax()]
    return int(own if sizes[own] >= min(ROOMY_PART, sizes[largest]) else largest)


def ground_part(grid: Grid, parts: np.ndarray, body: Body) -> int:
    """The lowest of the large parts, since a roof can be larger than the rooms under it."""
    sizes = np.bincount(parts)
    heights = np.bincount(parts, grid.points[:, Y]) / sizes
    large = np.flatnonzero(sizes >= 0.3 * sizes.max())
    lowest = large[heights[large] < heights[large].min() + 0.5 * body.height]
    return int(lowest[sizes[lowest].argmax()])


class Reach:
    """A level's floor, sorted by where paths lead. Unlike `Routes`, it refuses no level."""

    def __init__(self, level: Level, walkable: Walkable, body: Body) -> None:
        self.grid, self.moves = grid, moves = walkable.grid, walkable.moves
        self.roomy = walkable.roomy
        # By node. Within a part, a path leads from every node to every other.
        self.parts = parts = connected_components(moves, connection="strong")[1]
        self.spawns = floor_under(grid, level.spawns, body)  # by marker; -1 with no floor
        self.targets = floor_under(grid, level.targets, body)
        targets = self.targets[self.targets >= 0]
        self._ground = np.flatnonzero(parts == ground_part(grid, parts, body))

        if (self.spawns >= 0).any():
            self.origin, self.starts = "spawns", np.unique(self.spawns[self.spawns >= 0])
        elif len(player := player_floor(grid, level, body)):
            self.origin, self.starts = "player", player
        else:
            self.origin, self.starts = "floor", np.array([self.middle(self._unmarked_floor(targets))])

        self.reached = led_to(moves, self.starts)
        firsts = self.starts[np.unique(parts[self.starts], return_index=True)[1]]
        self.homes = np.isin(parts, [home_part(moves, parts, start) for start in firsts])
        # A drop with no way back is part of the route, if a goal lies beyond it.
        ends = np.union1d(np.flatnonzero(self.homes), targets[self.reached[targets]])
        self.playable = self.reached & led_to(moves.T.tocsr(), ends)

    @property
    def tour(self) -> np.ndarray:
        """The nodes to play on. Where the start is shut in a cupboard, those of the main floor."""
        playable = np.flatnonzero(self.playable)
        return playable if len(playable) >= _LEAST_TOUR else self._ground

    def middle(self, nodes: np.ndarray) -> int:
        """Of some nodes, the one nearest to their mean that has room around it."""
        nodes = nodes[self.roomy[nodes]] if self.roomy[nodes].any() else nodes
        points = self.grid.points[nodes]
        return int(nodes[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()])

    def _unmarked_floor(self, targets: np.ndarray) -> np.ndarray:
        """The largest part that holds a goal, unless the ground is larger still."""
        sizes = np.bincount(self.parts)[self.parts[targets]]
        if not len(targets) or sizes.max() < len(self._ground):
            return self._ground
        return np.flatnonzero(self.parts == self.parts[targets[sizes.argmax()]])
