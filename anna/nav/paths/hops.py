"""Hops: jumps and drops steered to a chosen point. They reach ledges that fixed-direction jumps miss."""

import math
from functools import cached_property

import numpy as np
import warp as wp
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from anna.core.system.kernels import rows_of
from anna.nav.paths.grid import Grid
from anna.nav.paths.moves import Moves, leap_cost
from anna.nav.pilot import Body, X, Y, Z
from anna.nav.twin.kernels import survey as kernels
from anna.nav.twin.kernels.solids import NO_PLATFORMS
from anna.nav.twin.world import DeviceWorld

DEEPEST_DROP = 10.0  # metres
_STYLES = (kernels.WALK_OFF, kernels.JUMP_AT_ONCE, kernels.JUMP_AT_EDGE, kernels.RISE_FIRST)
_RANKS = (0, 2, 7, 18)  # which of a ledge's nodes to try, nearest first: the nearest may be under an overhang
_MOST_LEDGES = 16
_MOST_PARTS = 400


def hops_of(count: int = 0, **fields: object) -> np.ndarray:
    rows = rows_of(kernels.Hop, count)
    for name, value in {"clock": NO_PLATFORMS, **fields}.items():
        rows[name] = value
    return rows


class Hops:
    """Simulates steered jumps and drops. `patches` labels the areas that are connected by walking."""

    def __init__(self, world: DeviceWorld, grid: Grid, patches: np.ndarray, body: Body, speed: float) -> None:
        self.world, self.grid, self.body, self.speed = world, grid, body, speed
        self._patches = patches
        self.climb = body.rise + body.step_height + body.radius  # no hop gains more height
        self.span = speed * (body.flight_seconds + math.sqrt(2 * body.height / body.gravity)) + 2 * grid.cell

    @cached_property
    def _plan(self) -> KDTree:
        return KDTree(self.grid.points[:, [X, Z]])

    def near(
        self, point: np.ndarray, span: float, below: float, above: float, clear: float = 0.0
    ) -> np.ndarray:
        """Sample grid nodes from each ledge within `span` of `point`, skipping `clear` metres under it."""
        nodes = np.array(self._plan.query_ball_point(point[[X, Z]], span + clear), int)
        offsets = self.grid.points[nodes] - point
        gaps, rises = np.hypot(offsets[:, X], offsets[:, Z]), offsets[:, Y]
        fits = (rises >= -below) & (rises <= above) & ((gaps >= clear) | (rises > self.body.step_height))
        return self._some_of_each_ledge(nodes[fits], gaps[fits])

    def play(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Simulate each `Hop` in `rows` in every jump style. Return the hop indices and `Landing`s."""
        styles = _STYLES[: 1 if not self.body.jump_speed else 4 if self.body.view.is_side else 3]
        tried = np.repeat(np.arange(len(rows)), len(styles))
        hops = rows[tried]
        hops["style"] = np.tile(styles, len(rows))
        landings = wp.zeros(len(hops), kernels.Landing, self.world.device)
        if len(hops):
            bottom = min(self.grid.points[:, Y].min(), hops["aim"][:, Y].min()) - self.body.height
            self.world.run(
                kernels.try_hops, self.world.array(hops, kernels.Hop), landings, self.speed, bottom
            )
        return tried, landings.numpy().copy()

    def are_blocked(self, feet: np.ndarray) -> np.ndarray:
        is_blocked = self.world.array(np.zeros(len(feet), bool), wp.bool)
        self.world.run(kernels.find_blocked, self.world.array(feet, wp.vec3), is_blocked)
        return is_blocked.numpy()

    def floor_of(self, landings: np.ndarray) -> np.ndarray:
        """Return the grid node that each jump landed on, or -1 if it did not land safely on static floor."""
        on_floor = landings["is_safe"] & (landings["platform"] == 0) & (landings["trigger"] == 0)
        return np.where(on_floor, self.grid.nearest(landings["feet"], self.body.height / 2), -1)

    def between_parts(self, moves: csr_array, is_edge: np.ndarray) -> Moves:
        """Find jumps and drops that lead into each strongly connected component of the floor graph."""
        points, parts = self.grid.points, connected_components(moves, connection="strong")[1]
        edge = np.flatnonzero(is_edge)
        sources, aims = [np.zeros(0, int)], [np.zeros((0, 3))]
        for part in np.argsort(-np.bincount(parts))[:_MOST_PARTS]:
            own = points[parts == part]
            around = np.abs(points[edge] - (own.min(axis=0) + own.max(axis=0)) / 2) - np.ptp(own, axis=0) / 2
            others = edge[(parts[edge] != part) & (around.max(axis=1) < max(self.span, self.climb))]
            gaps, nearest = KDTree(own).query(points[others])
            fits = (gaps < math.hypot(self.span, self.climb)) & (
                own[nearest, Y] - points[others, Y] < self.climb
            )
            chosen = self._some_of_each_ledge(others[fits], gaps[fits])
            sources.append(chosen)
            aims.append(own[nearest[np.searchsorted(others, chosen)]])
        starts = np.concatenate(sources)
        tried, landings = self.play(hops_of(len(starts), start=points[starts], aim=np.vstack(aims)))
        starts, ends = starts[tried], self.floor_of(landings)
        runs = landings["ticks"][ends >= 0] * self.world.data.dt * self.speed
        starts, ends = starts[ends >= 0], ends[ends >= 0]
        return starts, ends, leap_cost(points[ends] - points[starts], runs, self.body.view)

    def _some_of_each_ledge(self, nodes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Pick a few `nodes` from each of the nearest ledges (connected walkable areas at one height)."""
        nodes = nodes[np.argsort(gaps, kind="stable")]
        bands = np.round(self.grid.points[nodes, Y] / self.body.height).astype(np.int64)
        _, firsts, ledges = np.unique(
            (self._patches[nodes].astype(np.int64) << 24) + bands, return_index=True, return_inverse=True
        )
        own = (nodes[ledges == ledge] for ledge in np.argsort(firsts)[:_MOST_LEDGES])
        return np.array([each[rank] for each in own for rank in _RANKS if rank < len(each)], int)
