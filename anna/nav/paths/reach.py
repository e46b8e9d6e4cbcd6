"""The floor that is reachable from the starts. A part is a strongly connected component of the floor."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from anna.nav.level import Level
from anna.nav.paths.extent import BEYOND_DETAIL
from anna.nav.paths.grid import Grid
from anna.nav.paths.moves import led_to
from anna.nav.paths.surface import Walkable
from anna.nav.pilot import Body, X, Y, Z

ROOMY_PART = 400  # nodes; a smaller part around a start is too small to play in, like a pillar's top
_LEAST_TOUR = 32  # nodes
_FAR = 15.0  # metres


def floor_under(grid: Grid, markers: np.ndarray, body: Body) -> np.ndarray:
    """Return the grid node that each spawn or target position stands on or floats over, or -1."""
    nodes = np.full(len(markers), -1)
    for number, marker in enumerate(markers):
        offsets = grid.points - marker
        aside = np.hypot(offsets[:, X], offsets[:, Z])
        near = np.flatnonzero((aside < 2 * grid.cell + 0.5) & (offsets[:, Y] < 0.5 * body.height))
        if len(near):
            nodes[number] = near[np.argmin(3 * aside[near] + np.abs(offsets[near, Y]))]
    return nodes


def player_floor(grid: Grid, level: Level, body: Body) -> np.ndarray:
    nodes = floor_under(grid, np.array([level.player.feet] if level.player else []), body)
    return nodes[nodes >= 0]


def home_part(moves: csr_array, parts: np.ndarray, start: int) -> int:
    """Return the floor component to play in: the start's, or the largest reachable one if that is tiny."""
    sizes, reached = np.bincount(parts), parts[led_to(moves, np.array([start]))]
    own, largest = parts[start], reached[sizes[reached].argmax()]
    return int(own if sizes[own] >= min(ROOMY_PART, sizes[largest]) else largest)


def ground_part(walkable: Walkable, parts: np.ndarray, body: Body) -> int:
    """Return the floor component that is the ground: the lowest large one, as a roof may be larger."""
    grid, sizes = walkable.grid, np.bincount(parts)
    is_outside = np.bincount(parts, walkable.at_limit) > 0
    if is_outside.any() and not is_outside.all():
        # An endless ground plane counts only for the area that lies among the level's other geometry.
        plan = grid.points[:, [X, Z]]
        among = np.prod(np.maximum(np.ptp(plan, axis=0) - 2 * BEYOND_DETAIL, 0)) / grid.cell**2
        sizes[is_outside] = np.minimum(sizes[is_outside], max(among - sizes[~is_outside].max(), 1))
    heights = np.bincount(parts, grid.points[:, Y]) / sizes
    large = np.flatnonzero(sizes >= 0.3 * sizes.max())
    lowest = large[heights[large] < heights[large].min() + 0.5 * body.height]
    return int(lowest[sizes[lowest].argmax()])


def _on_floor(walkable: Walkable, nodes: np.ndarray) -> np.ndarray:
    """Replace each platform or trigger node in `nodes` with the floor nodes that lead to it."""
    size = len(walkable.grid.points)
    if not (nodes >= size).any():
        return nodes
    rides = np.flatnonzero(led_to(walkable.paths[size:, size:].T.tocsr(), nodes[nodes >= size] - size))
    return np.union1d(nodes[nodes < size], walkable.paths[:size, size + rides].tocoo().row)


class Reach:
    """Which floor can be reached from the starts. Unlike `Routes`, it accepts an unplayable level."""

    def __init__(self, level: Level, walkable: Walkable, body: Body, take_offs: Sequence[np.ndarray]) -> None:
        """Analyse the floor. `take_offs` lists, for each target, the graph nodes it is reached from."""
        self.grid, self.moves = grid, moves = walkable.grid, walkable.moves
        self.roomy, self._at_limit = walkable.roomy, walkable.at_limit
        # Each node's part, within which a path leads from every node to every other.
        self.parts = parts = connected_components(moves, connection="strong")[1]
        self.spawns = floor_under(grid, level.spawns, body)  # by marker; -1 with no floor
        choices = [_on_floor(walkable, nodes) for nodes in take_offs]
        self.targets = np.array([nodes[0] if len(nodes) else -1 for nodes in choices], int)
        targets = self.targets[self.targets >= 0]
        self._ground = np.flatnonzero(parts == ground_part(walkable, parts, body))

        if (self.spawns >= 0).any():
            self.origin, self.starts = "spawns", np.unique(self.spawns[self.spawns >= 0])
        elif len(player := player_floor(grid, level, body)):
            self.origin, self.starts = "player", player
        else:
            self.origin, self.starts = "floor", np.array([self.middle(self._unmarked_floor(targets))])

        self.reached = led_to(moves, self.starts)
        for number, nodes in enumerate(choices):
            if self.reached[nodes].any():
                self.targets[number] = nodes[self.reached[nodes].argmax()]
        targets = self.targets[self.targets >= 0]
        firsts = self.starts[np.unique(parts[self.starts], return_index=True)[1]]
        self.homes = np.isin(parts, [home_part(moves, parts, start) for start in firsts])
        # A drop with no way back is part of the route, if a goal lies beyond it.
        ends = np.union1d(np.flatnonzero(self.homes), targets[self.reached[targets]])
        self.playable = self.reached & led_to(moves.T.tocsr(), ends)

    @cached_property
    def backdrop(self) -> np.ndarray:
        """A mask of background floor: components with no spawn or target, far from all reachable floor."""
        gaps = np.zeros(len(self.parts))
        reached, apart = KDTree(self.grid.points[self.reached]), self.grid.points[~self.reached]
        gaps[~self.reached] = reached.query(apart, distance_upper_bound=_FAR)[0]
        markers = np.concatenate((self.spawns, self.targets))
        is_near = np.bincount(self.parts, np.isfinite(gaps)) > 0
        is_near[self.parts[self._at_limit & ~self.reached]] = False  # endless ground outside the walls
        is_near[self.parts[markers[markers >= 0]]] = True
        return ~is_near[self.parts]

    @property
    def tour(self) -> np.ndarray:
        """The grid nodes that a playtest covers: the playable floor, or the ground if that floor is tiny."""
        playable = np.flatnonzero(self.playable)
        return playable if len(playable) >= _LEAST_TOUR else self._ground

    def middle(self, nodes: np.ndarray) -> int:
        """Return the node nearest to the mean of `nodes`, preferring nodes with room around them."""
        nodes = nodes[self.roomy[nodes]] if self.roomy[nodes].any() else nodes
        points = self.grid.points[nodes]
        return int(nodes[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()])

    def _unmarked_floor(self, targets: np.ndarray) -> np.ndarray:
        """Return where to start in a level with no spawn: the ground, or a larger area with a target."""
        sizes = np.bincount(self.parts)[self.parts[targets]]
        if not len(targets) or sizes.max() < len(self._ground):
            return self._ground
        return np.flatnonzero(self.parts == self.parts[targets[sizes.argmax()]])
