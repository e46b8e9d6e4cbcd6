"""Makes a level's roadmap from its walkable surface."""

import numpy as np

from anna.nav.level import Level
from anna.nav.paths.surface import Walkable
from anna.nav.pilot import Body, Y
from anna.nav.planning.links import Linker, Links
from anna.nav.planning.regions import Regions
from anna.nav.planning.roadmap import SHORTEST, Arrival, Roadmap

_SAMPLES = np.linspace(0, 1, 20)[:, None, None]  # along a line between two hubs, less than a cell apart


def make_roadmap(level: Level, walkable: Walkable, body: Body, speed: float) -> Roadmap:
    regions = Regions.of(walkable)
    linker = Linker(level, walkable, regions, body, speed)
    walks, rides = linker.walks(), linker.rides()
    leaps = linker.leaps([walks.moves, rides.moves])
    points, rooms = walkable.points, linker.rooms
    is_straight = _is_straight(walks, points[linker.nodes], walkable, body)
    bends, is_thrown = walks[~is_straight], linker.triggers[leaps.firsts] > 0

    # After the places come the corners of bent walks, then the take-offs, and then the landings.
    parts = linker.nodes, bends.seconds, leaps.firsts[~is_thrown], leaps.seconds
    nodes = np.concatenate(parts)
    places, corners, take_offs, landings = np.split(np.arange(len(nodes)), np.cumsum([*map(len, parts)])[:3])
    launches = leaps.sources.copy()
    launches[~is_thrown] = take_offs
    edges = [
        (walks.sources[is_straight], walks.targets[is_straight]),
        (rides.sources, rides.targets),
        (bends.sources, corners),
        (corners, bends.targets),
        (leaps.sources[~is_thrown], take_offs),
        (launches, landings),
        (landings, leaps.targets),
    ]

    arrivals = np.full(len(nodes), Arrival.WALK, np.uint8)
    arrivals[places[len(regions.hubs) :]], arrivals[landings] = Arrival.STOP, Arrival.LEAP
    weights = 1 + 0.5 / (1 + 2 * rooms[nodes])  # a route keeps away from walls and edges
    for numbers, links in ((rides.targets, rides), (landings, leaps)):
        lengths = np.linalg.norm(points[links.seconds] - points[links.firsts], axis=1)
        weights[numbers] = np.maximum(1, links.middles / np.maximum(lengths, SHORTEST))
    return Roadmap(
        points=points[nodes].astype(np.float32),
        arrivals=arrivals,
        weights=weights.astype(np.float32),
        rooms=rooms[nodes].astype(np.float32),
        platforms=linker.platforms[nodes],
        triggers=linker.triggers[nodes],
        edges=np.hstack(edges).T.astype(np.int32),
        grid=walkable.grid,
        places=linker.places,
        floor_rooms=regions.rooms.astype(np.float32),
    )


def _is_straight(walks: Links, hubs: np.ndarray, walkable: Walkable, body: Body) -> np.ndarray:
    """Return a mask of the walks for which the line between their hubs can be walked, node by node."""
    grid = walkable.grid
    starts, ways = hubs[walks.sources], hubs[walks.targets] - hubs[walks.sources]
    samples = (starts + _SAMPLES * ways).reshape(-1, 3)
    nodes = grid.node_at(grid.columns_of(samples), samples[:, Y], body.height / 2).reshape(len(_SAMPLES), -1)
    before, after = nodes[:-1].ravel(), nodes[1:].ravel()
    is_step = before == after
    if len(moved := np.flatnonzero(~is_step)):
        is_step[moved] = np.ravel(walkable.walks[before[moved], after[moved]]) > 0
    return (nodes >= 0).all(axis=0) & is_step.reshape(len(_SAMPLES) - 1, -1).all(axis=0)
