"""Fast ray casts through the `Voxels` grid, for ray sensors and ground checks: most of a step's cost."""

# Warp's stubs do not let a vector of integers be indexed.
# mypy: disable-error-code="index"

import warp as wp

from anna.nav.twin import voxels
from anna.nav.twin.kernels.queries import CARRIER_SHIFT, TWO_SIDED, UP, Contact, Triangles, cast

_BOX = wp.constant(wp.vec3(*voxels.SIZE))
_CROWD = wp.constant(32)  # triangles in a box, past which Warp's BVH is quicker
_SEAM = wp.constant(1.0e-5)  # the share by which triangles overlap, so that no ray slips between two
_NEVER = wp.constant(1.0e30)
_UNKNOWN = wp.constant(-1.0)


@wp.struct
class Boxes:
    """The fields of `Voxels`, for kernels. If they are empty, every ray uses Warp's BVH instead."""

    origin: wp.vec3
    shape: wp.vec3i
    first: wp.array[wp.int32]
    faces: wp.array[wp.int32]
    edges: wp.array[wp.mat33]


@wp.func
def _metres_to(edges: wp.mat33, surface: int, start: wp.vec3, direction: wp.vec3) -> float:
    """Return the distance along a ray to a triangle, or `_NEVER`, by the Möller-Trumbore test."""
    across = wp.cross(direction, edges[2])
    facing = wp.dot(edges[1], across)
    if facing <= 0.0 and (facing == 0.0 or (surface & TWO_SIDED) == 0):
        return _NEVER
    offset = start - edges[0]
    along = wp.cross(offset, edges[1])
    found = wp.vec3(wp.dot(offset, across), wp.dot(direction, along), wp.dot(edges[2], along)) / facing
    within = wp.min(wp.min(found[0], found[1]), 1.0 - found[0] - found[1]) + _SEAM
    return wp.where(wp.min(within, found[2]) >= 0.0, found[2], _NEVER)


@wp.func
def _crossings(place: float, count: int, rate: float) -> wp.vec3:
    """Return a ray's distances, for one axis, to the next voxel, across a voxel, and to the grid's end."""
    if wp.abs(rate) < 1.0e-12:
        return wp.vec3(_NEVER)
    gap = 1.0 / wp.abs(rate)
    inside = place - wp.floor(place)
    return gap * wp.where(
        rate > 0.0, wp.vec3(1.0 - inside, 1.0, float(count) - place), wp.vec3(inside, 1.0, place)
    )


@wp.func
def _traverse(
    triangles: Triangles, boxes: Boxes, start: wp.vec3, direction: wp.vec3, reach: float
) -> wp.vec2:
    """Return a ray's hit distance and face, or `_UNKNOWN` if it starts off-grid or meets a dense voxel."""
    shape = boxes.shape
    place = wp.cw_div(start - boxes.origin, _BOX)
    if not (wp.min(place) >= 0.0 and wp.min(wp.vec3(shape) - place) > 0.0):
        return wp.vec2(_UNKNOWN)

    rates = wp.cw_div(direction, _BOX)
    x = _crossings(place[0], shape[0], rates[0])
    y = _crossings(place[1], shape[1], rates[1])
    z = _crossings(place[2], shape[2], rates[2])
    # Halfway through the empty outermost boxes, so that rounding never steps past them.
    leaves = wp.min(wp.vec3(x[2] - 0.5 * x[1], y[2] - 0.5 * y[1], z[2] - 0.5 * z[1]))
    sides = wp.vec3(x[0], y[0], z[0])
    box = (int(place[0]) * shape[1] + int(place[1])) * shape[2] + int(place[2])
    step_x = wp.where(rates[0] > 0.0, 1, -1) * shape[1] * shape[2]
    step_y = wp.where(rates[1] > 0.0, 1, -1) * shape[2]
    step_z = wp.where(rates[2] > 0.0, 1, -1)

    nearest = wp.vec2(reach, 0.0)
    for _ in range(shape[0] + shape[1] + shape[2]):
        begin = boxes.first[box]
        end = boxes.first[box + 1]
        if end - begin > _CROWD:
            return wp.vec2(_UNKNOWN)
        for entry in range(begin, end):
            face = boxes.faces[entry]
            metres = _metres_to(boxes.edges[face], triangles.surfaces[face], start, direction)
            if metres < nearest[0]:
                nearest = wp.vec2(metres, float(face))
        side = wp.min(sides)
        if not side < wp.min(nearest[0], leaves):
            break
        if side == sides[0]:
            sides += wp.vec3(x[1], 0.0, 0.0)
            box += step_x
        elif side == sides[2]:
            sides += wp.vec3(0.0, 0.0, z[1])
            box += step_z
        else:
            sides += wp.vec3(0.0, y[1], 0.0)
            box += step_y
    return nearest


@wp.func
def free_share(triangles: Triangles, boxes: Boxes, start: wp.vec3, span: wp.vec3) -> float:
    """Return a ray's hit distance as a fraction of its length, or 1 if it hits nothing."""
    reach = wp.length(span)
    free = _traverse(triangles, boxes, start, span / reach, reach)[0]
    if free == _UNKNOWN:
        free = reach - cast(triangles, start, span / reach, reach).depth
    return free / reach


@wp.func
def cast_down(triangles: Triangles, boxes: Boxes, start: wp.vec3, reach: float) -> Contact:
    """Cast a ray straight down through the voxel grid, with the same result as `cast`."""
    hit = _traverse(triangles, boxes, start, -UP, reach)
    if hit[0] == _UNKNOWN:
        return cast(triangles, start, -UP, reach)
    found = Contact()
    if hit[0] < reach:
        edges = boxes.edges[int(hit[1])]
        normal = wp.vec3(wp.normalize(wp.cross(edges[1], edges[2])))
        found.depth = reach - hit[0]
        found.normal = wp.where(normal[1] > 0.0, normal, -normal)
        found.carrier = triangles.surfaces[int(hit[1])] >> CARRIER_SHIFT
    return found
