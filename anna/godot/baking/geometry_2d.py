"""Converting a 2D game's collision shapes to the walls of `anna.nav.levels.outlines`."""

from collections import defaultdict

import numpy as np

from anna.godot.baking.geometry import Geometry, check_triangle_count
from anna.nav.level import FARTHEST, Surface
from anna.nav.levels.outlines import edges_around, lids, merged, one_way_surfaces, walls
from anna.nav.levels.view import View

_BOUNDARY_REACH = 200.0  # how far a world boundary is baked beyond all else, in metres


def outline_2d(geometry: Geometry, view: View) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the level's triangles, with each triangle's collider, `Surface` flags and collision layers."""
    groups: dict[tuple[int, int, int], list[np.ndarray]] = defaultdict(list)  # by collider, layers and flags
    pieces = [(np.zeros((0, 3, 3), np.float32), np.zeros(0, np.uint8), 0, 0)]
    for part, copies in enumerate(_placed(geometry, view)):
        shape, collider = geometry.shapes[geometry.part_shapes[part]], int(geometry.part_colliders[part])
        if not copies.size or shape.corners < (2 if shape.kind == "segments" else 3) - (
            shape.kind == "boundary"
        ):
            continue
        layer = int(geometry.layers[collider] if shape.layer is None else shape.layer % 2**32)
        role = Surface.HAZARD * bool(geometry.hazards[collider]) | Surface.ENDLESS * (
            shape.kind == "boundary"
        )
        if shape.kind == "segments":
            edges = copies[:, : shape.corners // 2 * 2].reshape(-1, 2, 2)
            edges, flags = np.concatenate((edges, edges[:, ::-1])), np.full(2 * len(edges), Surface.TWO_SIDED)
        else:
            edges = edges_around(copies)
            flags = np.full(len(edges), Surface.SOLID)
        if shape.one_way and layer:
            down = (-view.up @ geometry.own_poses[part, :3] @ geometry.body_poses[part, :3])[view.axes]
            flags = flags & Surface.TWO_SIDED | one_way_surfaces(edges, down / np.hypot(*down).clip(1e-12))
        for each in np.unique(flags).tolist():
            groups[collider, layer, each | role].append(edges[flags == each])
        if collider in geometry.triggers and view.is_top_down and shape.kind != "segments":
            closing = lids(copies, view)  # so that a player can be stood inside
            pieces.append((closing, np.zeros(len(closing), np.uint8), collider, layer))

    for (collider, layer, surface), listed in groups.items():
        edges = np.concatenate(listed)
        edges = (
            edges[(edges[:, 0] != edges[:, 1]).any(axis=1)] if surface & Surface.TWO_SIDED else merged(edges)
        )
        pieces.append((*walls(edges, surface, view), collider, layer))
    triangles, surfaces, colliders, layers = zip(*pieces, strict=True)
    check_triangle_count(sum(counts := [*map(len, triangles)]))
    return (
        np.concatenate(triangles),
        np.repeat(colliders, counts),
        np.concatenate(surfaces),
        np.repeat(layers, counts).astype(np.uint32),
    )


@np.errstate(over="ignore", invalid="ignore")  # such shapes are dropped
def _placed(geometry: Geometry, view: View) -> list[np.ndarray]:
    """Return the corners of each part's copies in the world, as (copies, corners, 2)."""
    placed, boundaries = [], []
    for part, (body, own) in enumerate(zip(geometry.body_poses, geometry.own_poses, strict=True)):
        shape = geometry.shapes[geometry.part_shapes[part]]
        corners, places = np.split(shape.numbers.reshape(-1, 3).astype(float), [shape.corners])
        copies = ((corners @ own[:3] + own[3] + places[:, None]) @ body[:3] + body[3])[..., view.axes]
        placed.append(copies[(np.abs(copies) < FARTHEST / 2).all(axis=(1, 2))])
        boundaries += [part] * (shape.kind == "boundary")
    if boundaries:
        points = np.vstack([geometry.markers[:, view.axes], *(each.reshape(-1, 2) for each in placed)])
        for part in boundaries:
            placed[part] = np.array([_behind(on, off, points) for on, off in placed[part]]).reshape(-1, 4, 2)
    return placed


def _behind(on_line: np.ndarray, outside: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A rectangle that fills the solid side of a world boundary, as far as `points` go and further."""
    normal = (outside - on_line) / np.hypot(*(outside - on_line)).clip(1e-12)
    axes = np.array([(normal[1], -normal[0]), normal])
    offsets = (points - on_line) @ axes.T
    (first, depth), last = offsets.min(axis=0) - _BOUNDARY_REACH, offsets[:, 0].max() + _BOUNDARY_REACH
    return on_line + np.array([(first, 0), (first, depth), (last, depth), (last, 0)]) @ axes
