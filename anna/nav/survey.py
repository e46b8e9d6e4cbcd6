"""Mapping a level by trying it: the twin's pilot stands in each cell and attempts each move."""

import math
from collections.abc import Iterator

import numpy as np
import warp as wp
from scipy.sparse import csr_array

from anna.core.errors import InputError
from anna.nav.grid import Grid
from anna.nav.kernels import survey as kernels
from anna.nav.level import Level
from anna.nav.pilot import Body, X, Y, Z
from anna.nav.world import DeviceWorld

MAX_COLUMNS = 4_200_000  # a square kilometre for the stock pilot
MAX_FLOORS = 32  # above one another
_CHUNK = 2**16  # columns searched at once, which bounds the scratch memory
_DIRECTIONS = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
_LEAP_COST = 1.0  # in metres, so that a path prefers the ground

Moves = tuple[np.ndarray, np.ndarray, np.ndarray]  # from, to, metres


def survey(level: Level, body: Body, speed: float) -> tuple[Grid, csr_array, np.ndarray]:
    """The grid, the moves between its nodes, and which nodes can be left in every direction."""
    # Small enough that the cells around a pilot never lie beyond a thin wall.
    cell = min(max(1.25 * body.radius, 0.2), 1.0)
    low, high = _floor_bounds(level, body)
    # Off the round numbers that walls are built on, where a ray would graze an edge.
    origin = (np.floor(low[[X, Z]] / cell) - 1.37) * cell
    across, along = (np.ceil((high[[X, Z]] - origin) / cell) + 2).astype(int).tolist()
    if across * along > MAX_COLUMNS:
        side = math.sqrt(MAX_COLUMNS) * cell
        raise InputError(
            f"The level's floors span {high[X] - low[X]:,.0f} × {high[Z] - low[Z]:,.0f} m, "
            f"and the limit for this pilot is the area of {side:,.0f} × {side:,.0f} m.",
            "Leave out distant scenery and endless ground with --ignore or the group anna_ignore.",
        )
    world = DeviceWorld(level, body)
    world.load(kernels, "path finding")
    grid = _find_floors(world, origin.astype(np.float32), cell, (across, along), float(high[Y]) + 1)
    if not len(grid.points):
        raise _no_floor("has no floor with room for the pilot to stand")

    moves: list[Moves] = []
    roomy = np.ones(len(grid.points), bool)
    for direction in _DIRECTIONS:
        walks = _walks(world, grid, body, direction)
        blocked = np.ones_like(roomy)
        blocked[walks[0]] = False
        roomy &= ~blocked
        moves += [walks, *_leaps(world, grid, body, np.flatnonzero(blocked), direction, speed)]
    return grid, _graph(moves, len(grid.points)), roomy


def _no_floor(problem: str) -> InputError:
    return InputError(
        f"The level {problem}.",
        "If this scene is a menu, name a level with --scene. Otherwise give the ground a collision shape "
        "(for CSG, turn on use_collision) on a layer in godot.pilot.collision_mask. A 2D game, or any task "
        "but finding the way, needs an agent's node in the scene: `anna init` writes a first one.",
    )


def _floor_bounds(level: Level, body: Body) -> tuple[np.ndarray, np.ndarray]:
    triangles = level.triangles[level.stops(body.collision_mask)]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    floors = triangles[np.abs(normals[:, Y]) > body.min_floor_normal * np.linalg.norm(normals, axis=1)]
    if not len(floors):
        raise _no_floor("has no floor that the pilot collides with")
    return floors.min(axis=(0, 1)).astype(float), floors.max(axis=(0, 1)).astype(float)


def _find_floors(
    world: DeviceWorld, origin: np.ndarray, cell: float, shape: tuple[int, int], top: float
) -> Grid:
    points, columns = [], []
    total = shape[0] * shape[1]
    floors = wp.empty((min(total, _CHUNK), MAX_FLOORS), dtype=wp.vec3, device=world.device)
    for start in range(0, total, _CHUNK):
        chunk = np.arange(start, min(start + _CHUNK, total), dtype=np.int32)
        i, j = np.divmod(chunk, shape[1])
        tops = np.column_stack((origin[0] + i * cell, np.full(len(chunk), top), origin[1] + j * cell))
        counts = world.array(np.zeros(len(chunk)), wp.int32)
        world.run(kernels.find_floors, world.array(tops, wp.vec3), cell, floors, counts)
        found, layers = np.nonzero(np.arange(MAX_FLOORS) < counts.numpy()[:, None])
        points.append(floors.numpy()[found, layers])
        columns.append(chunk[found])
    return Grid(origin, cell, shape, np.concatenate(points), np.concatenate(columns))


def _walks(world: DeviceWorld, grid: Grid, body: Body, direction: tuple[int, int]) -> Moves:
    climb = body.step_height + 2 * grid.cell * math.tan(math.acos(body.min_floor_normal))
    beside = grid.node_at(
        grid.columns + direction[0] * grid.shape[1] + direction[1], grid.points[:, Y], climb
    )
    sources = np.flatnonzero(beside >= 0)
    starts, ends = grid.points[sources], grid.points[beside[sources]]
    arrived = world.array(np.zeros(len(sources), bool), wp.bool)
    world.run(kernels.try_walks, world.array(starts, wp.vec3), world.array(ends, wp.vec3), arrived)
    done = arrived.numpy()
    return sources[done], beside[sources[done]], np.linalg.norm(ends - starts, axis=1)[done] + 1e-3


def _leaps(
    world: DeviceWorld, grid: Grid, body: Body, edge: np.ndarray, direction: tuple[int, int], speed: float
) -> Iterator[Moves]:
    """Drops and jumps from the nodes where walking on fails: short ones, and at full stretch."""
    starts = world.array(grid.points[edge], wp.vec3)
    velocity = np.array([direction[0], 0, direction[1]]) * speed / math.hypot(*direction)
    landings, landed = wp.empty_like(starts), world.array(np.zeros(len(edge), bool), wp.bool)
    bottom = float(grid.points[:, Y].min()) - body.height
    short, flight = 3 * grid.cell / speed, 2 * body.jump_speed / body.gravity
    attempts = [(short, False)]
    if body.jump_speed:
        attempts += [(max(short, 0.35 * flight), True), (0.65 * flight, True), (1.5 * flight, True)]
    for seconds, jump in attempts:
        world.run(kernels.try_leaps, starts, wp.vec3(*velocity), seconds, jump, bottom, landings, landed)
        sources = edge[landed.numpy()]
        targets = grid.nearest(landings.numpy()[landed.numpy()], body.height / 2)
        sources, targets = sources[targets >= 0], targets[targets >= 0]
        span = np.linalg.norm(grid.points[targets] - grid.points[sources], axis=1)
        yield sources, targets, span + _LEAP_COST


def _graph(moves: list[Moves], size: int) -> csr_array:
    sources, targets, metres = (np.concatenate(part) for part in zip(*moves, strict=True))
    # A sparse array would add up the moves that join the same two nodes: keep the shortest.
    order = np.argsort(metres, kind="stable")
    kept = order[np.unique((sources.astype(np.int64) * size + targets)[order], return_index=True)[1]]
    ends = sources[kept].astype(np.int32), targets[kept].astype(np.int32)
    return csr_array((metres[kept].astype(np.float32), ends), shape=(size, size))
