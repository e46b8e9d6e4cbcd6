"""A 2D level's geometry: the edges of its shapes, each drawn out into a wall of two triangles.

Platforms, triggers and the planner then treat a 2D level as they do a 3D one. An edge is (2, 2): two points
along `View.axes`. Edges run anticlockwise around a solid, so that an edge's right-hand side is its outside.
"""

from dataclasses import replace

import numpy as np

from anna.nav.level import Level, Surface
from anna.nav.levels.actors import Actor, Vector
from anna.nav.levels.view import View

_SIDE_DEPTHS = (-0.5, 0.5)  # z
_TOP_DOWN_DEPTHS = (2.0, -0.25)  # y
_LEAST_FACING = 0.1  # the cosine between a one-way shape's edge and its open side, for the edge to block
_GROUND_REACH = 200.0  # metres beyond a top-down level's shapes
_HEADINGS, _SAME_LINE = 2**18, 1e-3  # edges that agree in one of these, and in metres, lie on one line


def edges_around(polygons: np.ndarray) -> np.ndarray:
    """Return the edges of `polygons`, (n, corners, 2), whichever way around their corners are listed."""
    ahead = np.roll(polygons, -1, axis=1)
    ways, offsets = ahead - polygons, polygons - polygons[:, :1]
    is_clockwise = (offsets[..., 0] * ways[..., 1] - offsets[..., 1] * ways[..., 0]).sum(axis=1) < 0
    edges = np.stack((polygons, ahead), axis=2)
    edges[is_clockwise] = edges[is_clockwise, :, ::-1]
    return edges.reshape(-1, 2, 2)


def normals_of(edges: np.ndarray) -> np.ndarray:
    ways = edges[:, 1] - edges[:, 0]
    return ways[:, ::-1] * (1, -1) / np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1e-12)


def one_way_surfaces(edges: np.ndarray, open_side: np.ndarray) -> np.ndarray:
    """The flags of a one-way shape's edges. A body that comes from the direction `open_side` passes."""
    return np.where(normals_of(edges) @ open_side < -_LEAST_FACING, Surface.ONE_WAY, Surface.PASSABLE)


def merged(edges: np.ndarray) -> np.ndarray:
    """Drop the edges between shapes that touch, such as tiles, and join those that continue each other."""
    edges = edges[(edges[:, 0] != edges[:, 1]).any(axis=1)].astype(float)
    ways = edges[:, 1] - edges[:, 0]
    headings = np.round(np.arctan2(ways[:, 1], ways[:, 0]) / np.pi * _HEADINGS).astype(np.int64) % _HEADINGS
    lines = np.column_stack((np.cos(headings * np.pi / _HEADINGS), np.sin(headings * np.pi / _HEADINGS)))
    offsets = np.round((edges[:, 0, 1] * lines[:, 0] - edges[:, 0, 0] * lines[:, 1]) / _SAME_LINE)
    along = np.round(np.einsum("nij,nj->ni", edges, lines) / _SAME_LINE).ravel()

    # Along each line, count the edges that run forwards less those that run backwards.
    order = np.lexsort((along, offsets.repeat(2), headings.repeat(2)))
    places = np.column_stack((headings.repeat(2), offsets.repeat(2), along))[order]
    is_last = np.append(np.diff(places, axis=0).any(axis=1), True)[: len(order)]
    counts = np.cumsum(np.tile((1, -1), len(edges))[order])[is_last]
    changes = np.diff(counts, prepend=0) != 0
    points, counts = edges.reshape(-1, 2)[order][is_last][changes], counts[changes][:-1]
    joined = np.stack((points[:-1], points[1:]), axis=1)
    joined[counts < 0] = joined[counts < 0, ::-1]
    return joined.repeat(np.abs(counts), axis=0)


def walls(edges: np.ndarray, surfaces: np.ndarray | int, view: View) -> tuple[np.ndarray, np.ndarray]:
    """Return the triangles of `edges`, with their flags. The first of each two begins with its edge."""
    near, far = (_at_depth(edges, depth, view) for depth in _depths(view))
    corners = near[:, 0], near[:, 1], far[:, 1], near[:, 0], far[:, 1], far[:, 0]
    flags = np.broadcast_to(surfaces, len(edges))[:, None] | np.array([Surface.EDGE, 0])
    return np.stack(corners, axis=1).reshape(-1, 3, 3), flags.ravel().astype(np.uint8)


def lids(polygons: np.ndarray, view: View) -> np.ndarray:
    """Return the triangles that close the walls of convex polygons at both ends."""
    middles = polygons.mean(axis=1).repeat(polygons.shape[1], axis=0)
    fan = np.concatenate((middles[:, None], edges_around(polygons)), axis=1)
    near, far = (_at_depth(fan, depth, view) for depth in _depths(view))
    return np.concatenate((near[:, ::-1], far))


def edges_of(triangles: np.ndarray, surfaces: np.ndarray, view: View) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of `walls`."""
    is_edge = (surfaces & Surface.EDGE) != 0
    return triangles[is_edge][:, :2][..., view.axes], surfaces[is_edge]


def with_ground(level: Level) -> Level:
    """Give a top-down level the floor that it only implies."""
    if not level.view.is_top_down:
        return level
    plan = np.vstack((level.triangles.reshape(-1, 3), level.spawns, level.targets, np.zeros(3)))[:, ::2]
    (left, top), (right, bottom) = plan.min(axis=0) - _GROUND_REACH, plan.max(axis=0) + _GROUND_REACH
    corners = np.array([(left, 0, top), (left, 0, bottom), (right, 0, bottom), (right, 0, top)])
    return replace(
        level,
        triangles=np.concatenate((level.triangles, corners[[[0, 1, 2], [0, 2, 3]]]), dtype=np.float32),
        layers=np.append(level.layers, np.full(2, 2**32 - 1, np.uint32)),
        surfaces=np.append(level.surfaces, np.zeros(2, np.uint8)),
        owners=np.append(level.owners, np.full(2 * bool(level.actors), -1, np.int32)),
    )


def rescaled(level: Level, pixels: float) -> Level:
    """Return a 2D level with another number of pixels to a metre."""
    if (factor := level.view.pixels / pixels) == 1:
        return level
    stretch = np.ones(3, np.float32)
    stretch[level.view.axes] = factor

    def moved(point: Vector) -> Vector:
        x, y, z = (stretch * point).tolist()
        return x, y, z

    def acting(actor: Actor) -> Actor:
        track = actor.track * np.append(stretch, np.ones(4, np.float32))
        pose = (*actor.pose[:3], moved(actor.pose[3]))
        return replace(actor, pose=pose, vector=moved(actor.vector), track=track)

    player = level.player
    return replace(
        level,
        view=replace(level.view, pixels=pixels),
        triangles=level.triangles * stretch,
        spawns=level.spawns * stretch,
        targets=level.targets * stretch,
        player=player
        and replace(
            player, feet=moved(player.feet), radius=factor * player.radius, height=factor * player.height
        ),
        actors=tuple(map(acting, level.actors)),
        kill_height=level.kill_height and factor * level.kill_height,
        nodes=tuple(replace(node, position=moved(node.position)) for node in level.nodes),
    )


def _depths(view: View) -> tuple[float, float]:
    return _SIDE_DEPTHS if view.is_side else _TOP_DOWN_DEPTHS


def _at_depth(points: np.ndarray, depth: float, view: View) -> np.ndarray:
    placed = np.full((*points.shape[:-1], 3), depth, np.float32)
    placed[..., view.axes] = points
    return placed
