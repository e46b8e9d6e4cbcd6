"""Converting a game's collision shapes to world-space triangles, as its physics engine sees them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from anna.core.errors import InputError
from anna.godot.baking import shapes
from anna.godot.baking.shapes import Shape
from anna.nav.level import FARTHEST, MAX_TRIANGLES, Surface

PLANE_REACH = 1000.0  # how far an endless plane is baked beyond all else, in metres

_EVEN_SCALE_TOLERANCE = 0.01
_LARGEST = 1e9  # a shape with a larger size or pose than this is left out
_OPEN_KINDS = ("concave", "heightmap")
_MESH_KINDS = (*_OPEN_KINDS, "csg")
# The axes on which Bullet and Jolt force a round shape to have one scale. GodotPhysics does not.
_TIED_AXES = {"sphere": [0, 1, 2], "capsule": [0, 1, 2], "cylinder": [0, 2]}


class Physics(Enum):
    BULLET = "Bullet"
    JOLT = "Jolt"
    GODOT = "GodotPhysics"


@dataclass(frozen=True, kw_only=True, eq=False)
class Geometry:
    """A level's collision shapes and their poses. A *part* is one use of a shape by a collider."""

    physics: Physics
    major: int
    shapes: list[Shape]
    layers: np.ndarray  # by collider
    hazards: np.ndarray  # by collider
    part_colliders: np.ndarray
    part_shapes: np.ndarray
    body_poses: np.ndarray  # by part; 4 rows each: the x, y and z axes, and the origin
    own_poses: np.ndarray  # by part, within its body
    markers: np.ndarray  # points that an endless plane must reach under
    triggers: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # colliders that are areas


def check_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise InputError(
            f"The level has {count:,} collision triangles or more, and the limit is {MAX_TRIANGLES:,}.",
            "Give it simpler collision shapes, or leave parts out with --ignore.",
        )


@np.errstate(over="ignore", invalid="ignore")  # overflowing triangles are dropped anyway
def triangulate(geometry: Geometry) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the level's world-space triangles, with each triangle's collider and `Surface` flags."""
    pieces = [(np.zeros((0, 3, 3), np.float32), np.zeros(0, int)), *_finite_pieces(geometry)]
    pieces = [_sound_triangles(*piece) for piece in pieces]
    pieces += [_sound_triangles(*piece) for piece in _plane_pieces(geometry, pieces)]
    triangles = np.concatenate([triangles for triangles, _ in pieces], dtype=np.float32)
    parts = np.concatenate([parts for _, parts in pieces])
    colliders = geometry.part_colliders[parts]
    flags = np.array([_surface(shape, geometry) for shape in geometry.shapes], np.uint8)
    surfaces = flags[geometry.part_shapes[parts]] | geometry.hazards[colliders] * np.uint8(Surface.HAZARD)
    return triangles, colliders, surfaces


@np.errstate(over="ignore", invalid="ignore")  # huge poses may overflow
def distorted_colliders(geometry: Geometry) -> np.ndarray:
    """Return the colliders that cannot be copied exactly: non-uniformly scaled convex shapes in Bullet."""
    scales, _, _ = _placements(geometry)
    is_convex = np.array([shape.kind == "convex" for shape in geometry.shapes], bool)[geometry.part_shapes]
    uneven = np.ptp(scales, axis=1) > _EVEN_SCALE_TOLERANCE * scales.max(axis=1)
    return geometry.part_colliders[is_convex & uneven & (geometry.physics is Physics.BULLET)]


def _sound_triangles(triangles: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop zero-area and very distant triangles, such as a height map's holes (NaN or huge heights)."""
    triangles = triangles.astype(np.float32, copy=False)
    sound = (abs(triangles) <= FARTHEST).all(axis=(1, 2)) & shapes.face_normals(triangles).any(axis=1)
    return triangles[sound], parts[sound]


def _finite_pieces(geometry: Geometry) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the world-space triangles of all shapes but planes, with each triangle's part index."""
    scales, axes, origins = _placements(geometry)
    groups: dict[tuple, list[int]] = {}
    is_sound = _sound_parts(geometry)
    is_trigger = np.isin(geometry.part_colliders, geometry.triggers)
    for part, (index, scale) in enumerate(zip(geometry.part_shapes, scales.round(5).tolist(), strict=True)):
        if is_sound[part] and geometry.shapes[index].kind != "plane" and min(scale) > 0:
            groups.setdefault((index, is_trigger[part], *scale), []).append(part)

    total = 0
    for (index, rough, *scale), parts in groups.items():
        local = _scaled_triangles(geometry.shapes[index], np.array(scale, np.float32), geometry, rough)
        total += len(local) * len(parts)
        check_triangle_count(total)
        corners = local.reshape(-1, 3).astype(np.float32) @ axes[parts] + origins[parts, None]
        triangles = corners.reshape(len(parts), len(local), 3, 3)
        mirrored = np.linalg.det(axes[parts]) < 0
        triangles[mirrored] = triangles[mirrored, :, ::-1]
        yield triangles.reshape(-1, 3, 3), np.repeat(parts, len(local))


def _plane_pieces(
    geometry: Geometry, others: list[tuple[np.ndarray, np.ndarray]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    is_plane = np.array([shape.kind == "plane" for shape in geometry.shapes], bool)
    parts = np.flatnonzero(is_plane[geometry.part_shapes] & _sound_parts(geometry))
    if not len(parts):
        return []
    _, _, origins = _placements(geometry)
    counts = ~np.isin(geometry.part_colliders, geometry.triggers)  # most areas leave the finished bake
    corners = [triangles[counts[owners]].reshape(-1, 3) for triangles, owners in others]
    points = np.concatenate([*corners, geometry.markers, origins[parts[counts[parts]]]])
    points = points[(abs(points) <= FARTHEST).all(axis=1)]
    points = points if len(points) else np.zeros((1, 3))
    low = np.maximum(points.min(axis=0) - PLANE_REACH, -FARTHEST)
    high = np.minimum(points.max(axis=0) + PLANE_REACH, FARTHEST)
    pieces = []
    for part in parts:
        numbers = geometry.shapes[geometry.part_shapes[part]].numbers
        axes = geometry.own_poses[part, :3] @ geometry.body_poses[part, :3]
        point = numbers[:3] * numbers[3] @ axes + origins[part]
        if (normal := np.linalg.pinv(axes) @ numbers[:3]).any():
            pieces.append((shapes.plane_patch(normal, point, low, high), np.full(2, part)))
    return pieces


def _sound_parts(geometry: Geometry) -> np.ndarray:
    """Return a mask of the parts (placed shapes) whose pose and size are finite and not huge."""
    sized = [each.kind in _MESH_KINDS or (abs(each.numbers) < _LARGEST).all() for each in geometry.shapes]
    posed = (abs(geometry.body_poses) < _LARGEST) & (abs(geometry.own_poses) < _LARGEST)
    return np.array(sized, bool)[geometry.part_shapes] & posed.all(axis=(1, 2))


def _placements(geometry: Geometry) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the scale, unit axes and origin of each part (placed shape) in world space."""
    body_axes, own = geometry.body_poses[:, :3], geometry.own_poses
    if geometry.physics is Physics.JOLT:
        body_axes = _jolt_body_axes(geometry)
    origins = np.einsum("pi,pij->pj", own[:, 3], body_axes) + geometry.body_poses[:, 3]
    if geometry.physics is not Physics.BULLET:
        return *_split_scale(own[:, :3] @ body_axes), origins
    # Bullet scales a shape along its own axes, however it is turned within its body.
    (body_scales, body_turns), (own_scales, own_turns) = _split_scale(body_axes), _split_scale(own[:, :3])
    return body_scales * own_scales, own_turns @ body_turns, origins


def _jolt_body_axes(geometry: Geometry) -> np.ndarray:
    """Return each body's axes as Jolt uses them: a scale that would shear a shape is made uniform."""
    scales, turns = _split_scale(geometry.body_poses[:, :3])
    _, stretched = _split_scale(geometry.own_poses[:, :3] * scales[:, None])
    sheared = np.abs(stretched @ stretched.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2)) > 1e-3
    evened = np.isin(geometry.part_colliders, geometry.part_colliders[sheared])
    scales[evened] = scales[evened].mean(axis=1, keepdims=True)
    return turns * scales[..., None]


def _split_scale(axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.linalg.norm(axes, axis=-1)
    return scales, axes / np.maximum(scales, 1e-12)[..., None]


def _scaled_triangles(shape: Shape, scale: np.ndarray, geometry: Geometry, rough: bool) -> np.ndarray:
    numbers, physics = shape.numbers, geometry.physics
    if shape.kind == "capsule" and physics is Physics.BULLET:
        radius, middle = numbers[0] * scale[0], (numbers[1] - 2 * numbers[0]) * scale[1]
        return shapes.capsule(radius, middle + 2 * radius, int(numbers[2]), rough=rough)
    if shape.kind in _TIED_AXES and physics is not Physics.GODOT:
        tied = _TIED_AXES[shape.kind]
        scale[tied] = scale[0] if physics is Physics.BULLET else scale[tied].mean()
    match shape.kind:
        case "box":
            return shapes.box(numbers * scale)
        case "sphere":
            return shapes.capsule(numbers[0], 2 * numbers[0], scale=scale.max(), rough=rough) * scale
        case "capsule":
            return (
                shapes.capsule(numbers[0], numbers[1], int(numbers[2]), scale=scale.max(), rough=rough)
                * scale
            )
        case "cylinder":
            return shapes.cylinder(numbers[0], numbers[1], scale=scale[::2].max(), rough=rough) * scale
        case "convex":
            margin = shape.margin if physics is Physics.BULLET else 0
            return shapes.convex(numbers.reshape(-1, 3) * scale, margin)
        case "heightmap":
            width, depth = numbers[:2].astype(int)
            return shapes.heightmap(numbers[2:].reshape(depth, width)) * scale
    return shapes.mesh(numbers) * scale


def _surface(shape: Shape, geometry: Geometry) -> int:
    solid = 0 if shape.kind in _OPEN_KINDS else Surface.SOLID
    if shape.kind == "heightmap":
        two_sided = geometry.major == 3 or geometry.physics is Physics.JOLT
    else:
        two_sided = shape.kind in ("concave", "csg") and (geometry.major == 3 or shape.backfaces)
    return solid | (Surface.TWO_SIDED if two_sided else 0)
