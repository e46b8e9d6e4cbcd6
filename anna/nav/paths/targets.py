"""A level's targets: choosing them by name, and the floor from which the pilot can touch each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np

from anna.core.errors import InputError
from anna.nav.level import Level, Node
from anna.nav.paths.reach import floor_under
from anna.nav.paths.surface import Walkable
from anna.nav.pilot import UP, Body, Y


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    point: np.ndarray  # what the pilot is sent to: the floor under the node, or a point in the air
    nodes: np.ndarray  # the nodes of `Walkable.paths` from which the pilot reaches it; may be empty
    is_aloft: bool = False  # reaching it takes a jump


def marker_names(level: Level) -> tuple[list[str], list[str]]:
    names = list(level.marker_names) or [
        f"{group} {number + 1}"
        for group, markers in (("anna_spawn", level.spawns), ("anna_target", level.targets))
        for number in range(len(markers))
    ]
    return names[: len(level.spawns)], names[len(level.spawns) :]


def with_targets(level: Level, patterns: Sequence[str]) -> Level:
    """Return the level with the nodes that match the `--target` patterns added to its targets."""
    spawns, marked = marker_names(level)
    found = {
        node.path: node.position
        for pattern in filter(None, patterns)
        for node in _matching(level.nodes, pattern)
    }
    added = {path: position for path, position in found.items() if path not in marked}
    if not added:
        return level
    targets = np.vstack((level.targets, list(added.values())), dtype=np.float32)
    return replace(level, targets=targets, marker_names=(*spawns, *marked, *added))


def _matching(nodes: Sequence[Node], pattern: str) -> list[Node]:
    """Return the nodes that match. `coin*` gives each coin, but not its parent Coins or child CoinMesh."""
    glob = pattern.lower().replace("[", "[[]")
    matches = {
        n.path: n for n in nodes if any(fnmatchcase(name.lower(), glob) for name in (n.path, _name(n)))
    }
    if not matches:
        nearest = get_close_matches(pattern.strip("*?").lower(), {_name(node).lower() for node in nodes}, n=1)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else "Give a node's name or path; * and ? match."
        raise InputError(f"No node of the level matches --target {pattern}.", hint)
    if "/" not in pattern:  # a wildcard in a name must not match the paths of the node's children
        matches = {path: node for path, node in matches.items() if fnmatchcase(_name(node).lower(), glob)}
    holders = {above for path, node in matches.items() if node.is_collider for above in _above(path)}
    children = [path.rpartition("/")[0] for path in matches]
    holders |= {path for path in set(children) if children.count(path) > 2}
    things = {path for path, node in matches.items() if node.is_collider or path not in holders}
    return [node for path, node in matches.items() if path in things and things.isdisjoint(_above(path))]


def _name(node: Node) -> str:
    return node.path.rpartition("/")[2]


def _above(path: str) -> list[str]:
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]


def place_targets(level: Level, walkable: Walkable, body: Body, speed: float, radius: float) -> list[Target]:
    """Find the floor from which each target is reached. `radius` is the distance that counts as arrival."""
    grid, names = walkable.grid, marker_names(level)[1]
    floors = floor_under(grid, level.targets, body)
    lowest = level.targets - UP * radius / 2  # a thing to be touched is more than a point
    is_aloft = (floors < 0) | (lowest[:, Y] - grid.points[floors, Y] > body.height)
    take_offs = iter(_take_offs(level, walkable, body, speed, lowest[is_aloft], radius))
    return [
        Target(name, point, next(take_offs), is_aloft=True)
        if aloft
        else Target(name, grid.points[node], node[None])
        for name, point, node, aloft in zip(names, lowest, floors, is_aloft, strict=True)
    ]


def _take_offs(
    level: Level, walkable: Walkable, body: Body, speed: float, points: np.ndarray, radius: float
) -> list[np.ndarray]:
    """Return, for each point in the air, the graph nodes from which a jump or fall passes through it."""
    if not len(points):
        return []
    from anna.nav.paths.hops import DEEPEST_DROP, Hops, hops_of  # these start Warp
    from anna.nav.twin.kernels import survey as kernels
    from anna.nav.twin.world import DeviceWorld

    world, grid, waypoints = DeviceWorld(level, body), walkable.grid, walkable.waypoints
    world.load(kernels, "path finding")
    hops, found = Hops(world, grid, walkable.patches, body, speed), []
    for point in points:
        nodes = hops.near(point, hops.span, hops.climb + body.height, DEEPEST_DROP)
        near = np.flatnonzero(
            (waypoints["trigger"] > 0) | (np.linalg.norm(waypoints["start"] - point, axis=1) < hops.span)
        )
        rows = (
            hops_of(len(nodes), start=grid.points[nodes], aim=point),
            hops_of(
                len(near), aim=point, **{name: waypoints[name][near] for name in waypoints.dtype.names or ()}
            ),
        )
        tried, landings = hops.play(np.concatenate(rows))
        found.append(
            np.unique(np.concatenate((nodes, len(grid.points) + near))[tried[landings["miss"] <= radius]])
        )
    return found
