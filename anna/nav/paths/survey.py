"""The survey: maps a level's walkable floor by simulating the pilot in each cell and trying each move."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import warp as wp
from scipy.sparse.csgraph import connected_components

from anna.nav.level import Level
from anna.nav.paths.extent import Extent, Plan, no_floor
from anna.nav.paths.floors_2d import find_floors_2d
from anna.nav.paths.grid import Grid
from anna.nav.paths.hops import Hops
from anna.nav.paths.moves import Moves, graph_of, leap_cost, led_to
from anna.nav.paths.reach import floor_under
from anna.nav.paths.rides import Rides
from anna.nav.paths.surface import Walkable
from anna.nav.pilot import AT_ONCE, Body, Y
from anna.nav.twin.kernels import survey as kernels
from anna.nav.twin.world import DeviceWorld

MAX_FLOORS = 32  # above one another
_CHUNK = 2**16  # columns searched at once, which bounds the scratch memory
_DIRECTIONS = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
_LEAP_MARGIN = 12.0  # metres from a survey's side within which a leap might cross it


def survey(level: Level, body: Body, speed: float, plan: Plan) -> Walkable:
    world = DeviceWorld(level, body)
    world.load(kernels, "path finding")
    for extent in plan.stages:
        walkable = _survey_within(world, body, speed, plan, extent)
        starts = floor_under(walkable.grid, plan.starts, body)
        reached = walkable.grid.points[led_to(walkable.moves, starts[starts >= 0])]
        if not extent.cuts(plan.stages[-1], reached, _LEAP_MARGIN).any():
            break
    return walkable


def _survey_within(world: DeviceWorld, body: Body, speed: float, plan: Plan, extent: Extent) -> Walkable:
    view = body.view
    grid = find_floors_2d(world, body, plan, extent) if view.is_2d else _find_floors(world, plan, extent)
    if not len(grid.points):
        raise no_floor("has no floor with room for the pilot to stand")
    directions = [(-1, 0), (1, 0)] if view.is_side else _DIRECTIONS
    walks = [_walks(world, grid, body, direction, speed) for direction in directions]
    patches = connected_components(graph_of(walks, len(grid.points)), directed=False)[1]
    if not view.is_2d and not (is_floor := ~_hollow(world, grid, body, patches, plan.starts)).all():
        grid, patches = (
            replace(grid, points=grid.points[is_floor], columns=grid.columns[is_floor]),
            patches[is_floor],
        )
        number = np.cumsum(is_floor) - 1
        walks = [(number[a[is_floor[a]]], number[b[is_floor[a]]], m[is_floor[a]]) for a, b, m in walks]

    size, moves = len(grid.points), list(walks)
    roomy = np.ones(size, bool)
    for direction, (sources, _, _) in zip(directions, walks, strict=True):
        blocked = np.ones_like(roomy)
        blocked[sources] = False
        roomy &= ~blocked
        if view.is_side:  # a ledge overhead is reached from the middle of a floor
            leaps = _leaps(world, grid, body, np.arange(size), direction, speed)
            moves += [
                _among(each, blocked[each[0]] | (patches[each[0]] != patches[each[1]])) for each in leaps
            ]
        elif not view.is_top_down:
            moves += _leaps(world, grid, body, np.flatnonzero(blocked), direction, speed)

    hops = Hops(world, grid, patches, body, speed)
    # A real game's platforms can be too small for leaps of a fixed direction and length to hit.
    if view.is_side or (world.level.movement and not view.is_2d):
        moves.append(hops.between_parts(graph_of(moves, size), ~roomy))
    rides = Rides(hops)
    paths = graph_of([*moves, *rides.moves], size + len(rides.waypoints))
    return Walkable(
        grid=grid,
        moves=rides.floor_graph(paths),
        roomy=roomy,
        paths=paths,
        walks=graph_of(walks, size),
        waypoints=rides.waypoints,
        patches=patches,
        at_limit=extent.cuts(plan.floors, grid.points, 2 * grid.cell),
    )


def _among(moves: Moves, chosen: np.ndarray) -> Moves:
    return moves[0][chosen], moves[1][chosen], moves[2][chosen]


def _find_floors(world: DeviceWorld, plan: Plan, extent: Extent) -> Grid:
    cell, (bottom, top) = plan.cell, plan.heights
    # Off the round numbers that walls are built on, where a ray would graze an edge.
    origin = ((np.floor(extent.low / cell) - 1.37) * cell).astype(np.float32)
    across, along = (np.ceil((extent.high - origin) / cell) + 2).astype(int).tolist()
    points, columns = [], []
    floors = wp.empty((min(across * along, _CHUNK), MAX_FLOORS), dtype=wp.vec3, device=world.device)
    for start in range(0, across * along, _CHUNK):
        chunk = np.arange(start, min(start + _CHUNK, across * along), dtype=np.int32)
        i, j = np.divmod(chunk, along)
        tops = np.column_stack((origin[0] + i * cell, np.full(len(chunk), top), origin[1] + j * cell))
        counts = world.array(np.zeros(len(chunk)), wp.int32)
        world.run(kernels.find_floors, world.array(tops, wp.vec3), floors, counts, cell, bottom)
        is_inner = (i > 0) & (i < across - 1) & (j > 0) & (j < along - 1)
        found, layers = np.nonzero(np.arange(MAX_FLOORS) < (counts.numpy() * is_inner)[:, None])
        points.append(floors.numpy()[found, layers])
        columns.append(chunk[found])
    return Grid(origin, cell, (across, along), np.concatenate(points), np.concatenate(columns))


def _hollow(
    world: DeviceWorld, grid: Grid, body: Body, patches: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Return a mask of the grid nodes inside meshes, except areas with a spawn or target (likely rooms)."""
    is_inside = world.array(np.zeros(len(patches), bool), wp.bool)
    world.run(kernels.find_insides, world.array(grid.points, wp.vec3), is_inside)
    sizes = np.bincount(patches)
    is_hollow = np.bincount(patches, is_inside.numpy()) > sizes / 2
    marked = floor_under(grid, np.vstack((starts, world.level.targets)), body)
    is_hollow[patches[marked[marked >= 0]]] = False
    if not len(starts) or is_hollow.all():
        is_hollow &= sizes < 0.3 * sizes.max()
    return is_hollow[patches]


def _walks(world: DeviceWorld, grid: Grid, body: Body, direction: tuple[int, int], speed: float) -> Moves:
    climb = body.step_height + 2 * grid.cell * math.tan(math.acos(body.min_floor_normal))
    beside = grid.node_at(
        grid.columns + direction[0] * grid.shape[1] + direction[1], grid.points[:, Y], climb
    )
    sources = np.flatnonzero(beside >= 0)
    starts, ends = grid.points[sources], grid.points[beside[sources]]
    arrived = world.array(np.zeros(len(sources), bool), wp.bool)
    if len(sources):
        world.run(kernels.try_walks, world.array(starts, wp.vec3), world.array(ends, wp.vec3), arrived, speed)
    done = arrived.numpy()
    return sources[done], beside[sources[done]], np.linalg.norm(ends - starts, axis=1)[done] + 1e-3


def _leaps(
    world: DeviceWorld, grid: Grid, body: Body, edge: np.ndarray, direction: tuple[int, int], speed: float
) -> Iterator[Moves]:
    """Yield the drops and jumps in `direction` that succeed from `edge`, the nodes where walking ends."""
    starts = world.array(grid.points[edge], wp.vec3)
    landings, ticks = wp.empty_like(starts), world.array(np.zeros(len(edge)), wp.int32)
    leap = kernels.Leap()
    leap.velocity = np.array([direction[0], 0, direction[1]]) * speed / math.hypot(*direction)
    leap.bottom = float(grid.points[:, Y].min()) - body.height
    for leap.delay, leap.seconds, leap.pace, leap.jumps in _attempts(body, speed, 3 * grid.cell):
        world.run(kernels.try_leaps, starts, landings, ticks, leap)
        landed = np.flatnonzero(ticks.numpy())
        targets = grid.nearest(landings.numpy()[landed], body.height / 2)
        landed, targets = landed[targets >= 0], targets[targets >= 0]
        ways, seconds = (
            grid.points[targets] - grid.points[edge[landed]],
            ticks.numpy()[landed] * world.data.dt,
        )
        yield edge[landed], targets, leap_cost(ways, seconds * speed, body.view)


def _attempts(body: Body, speed: float, shortest: float) -> Iterator[tuple[float, float, float, int]]:
    """Yield the delay, steering time, take-off speed fraction and jump count of each `Leap` to try."""
    short = shortest / speed
    if body.acceleration < AT_ONCE:
        short = max(short, math.sqrt(shortest / body.acceleration))
    yield 0, short, 0.3, 0
    flight, jumps = 2 * body.jump_speed / body.gravity, 1 + body.air_jumps
    if body.jump_speed:
        yield from (
            (0, max(short, 0.35 * flight), 0.3, 1),
            (0, 0.65 * flight, 0.65, 1),
            (0, 1.5 * flight, 1, 1),
        )
    if body.air_jumps:
        yield from ((0, share * body.flight_seconds, min(share, 1.0), jumps) for share in (0.5, 1.5))
    if body.view.is_side:
        yield 0, 1.0, 1, 0
    if body.view.is_side and body.jump_speed:  # straight up through a one-way floor, or up and then across
        yield from ((0, 0, 0, count) for count in {1, jumps})
        yield from ((share * body.flight_seconds, flight, 0, jumps) for share in (0.2, 0.4))
