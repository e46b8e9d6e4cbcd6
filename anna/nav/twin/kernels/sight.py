"""Fast ray casts through the `Voxels` grid, for ray sensors and ground checks: most of a step's cost."""

# Warp treats a bare literal as a constant, so a variable starts as int(0). Its stubs index no integer vector.
# ruff: noqa: RUF046, UP018
# mypy: disable-error-code="call-overload, index"

from typing import Any

import warp as wp

from anna.nav.twin.kernels.queries import CARRIER_SHIFT, UP, Contact, Triangles, cast
from anna.nav.twin.voxels import LANES

# Arithmetic on whole vectors compiles to SIMD instructions, which a loop over their lanes does not.
Lanes: Any = wp.types.vector(LANES, float)

_CROWD = wp.constant(16)  # packets in a box, past which Warp's BVH is quicker
_SEAM = wp.constant(1.0e-5)  # the share by which triangles overlap, so that no ray slips between two
_NEVER = wp.constant(1.0e30)
_UNKNOWN = wp.constant(-1.0)


@wp.struct
class Planes:
    """A linear function of a point, in each lane. Points count from their box's corner, to stay precise."""

    x: Lanes
    y: Lanes
    z: Lanes
    offset: Lanes


@wp.struct
class Packet:
    """A triangle in each lane."""

    height: Planes  # of a point over the triangle's front
    u: Planes  # its barycentric coordinates
    v: Planes
    one_sided: Lanes  # 1 or 0


@wp.struct
class Boxes:
    """The fields of `Voxels`, for kernels. If they are empty, every ray uses Warp's BVH instead."""

    origin: wp.vec3
    density: wp.vec3  # boxes to a metre
    size: wp.vec3
    shape: wp.vec3i
    first: wp.array[wp.int32]
    faces: wp.array2d[wp.int32]
    packets: wp.array[Packet]


@wp.func
def _less(a: float, b: float) -> float:
    """One instruction, where `wp.min` takes four. If `a` is NaN, this is `b`."""
    return wp.where(a < b, a, b)


@wp.func
def _least(values: Lanes) -> float:
    low = _less(_less(values[0], values[1]), _less(values[2], values[3]))
    return _less(low, _less(_less(values[4], values[5]), _less(values[6], values[7])))


@wp.func
def _along(planes: Planes, way: wp.vec3) -> Lanes:
    return planes.x * way[0] + planes.y * way[1] + planes.z * way[2]


@wp.func
def _below(values: Lanes) -> Lanes:
    """Positive where a value is negative, and otherwise 0."""
    return wp.abs(values) - values


@wp.func
def _metres_to(packet: Packet, start: wp.vec3, direction: wp.vec3) -> Lanes:
    """Return the distance along a ray to each triangle. For a miss it is vast, or NaN."""
    falling = -_along(packet.height, direction)
    metres = wp.cw_div(_along(packet.height, start) + packet.height.offset, falling)
    u = _along(packet.u, start) + packet.u.offset + wp.cw_mul(metres, _along(packet.u, direction))
    v = _along(packet.v, start) + packet.v.offset + wp.cw_mul(metres, _along(packet.v, direction))
    outside = _below(u + Lanes(_SEAM)) + _below(v + Lanes(_SEAM)) + _below(Lanes(1.0 + _SEAM) - u - v)
    behind = _below(metres) + _below(wp.cw_mul(falling, packet.one_sided))
    return metres + (outside + behind) * _NEVER


@wp.func
def _nearest_in(boxes: wp.ref[Boxes], begin: int, end: int, start: wp.vec3, direction: wp.vec3) -> Lanes:
    nearest = Lanes(_NEVER)
    for number in range(begin, end):
        nearest = wp.min(nearest, _metres_to(boxes.packets[number], start, direction))
    return nearest


@wp.func
def _is_on_grid(boxes: wp.ref[Boxes], place: wp.vec3) -> bool:
    room = wp.vec3(boxes.shape) - place
    return (
        place[0] >= 0.0
        and place[1] >= 0.0
        and place[2] >= 0.0
        and room[0] > 0.0
        and room[1] > 0.0
        and room[2] > 0.0
    )


@wp.func
def _crossings(place: float, count: int, rate: float) -> wp.vec3:
    """Return a ray's distances, for one axis, to the next voxel, across a voxel, and to the grid's end."""
    gap = 1.0 / (wp.abs(rate) + 1.0e-20)
    inside = place - wp.floor(place)
    up = wp.where(rate >= 0.0, 1.0, 0.0)
    # The end is halfway through the empty outermost boxes, so that rounding never steps past them.
    return gap * wp.vec3(wp.abs(up - inside), 1.0, wp.abs(up * float(count) - place) - 0.5)


@wp.func
def _traverse(boxes: wp.ref[Boxes], start: wp.vec3, direction: wp.vec3, reach: float) -> float:
    """Return a ray's hit distance, or `_UNKNOWN` if it starts off the grid or meets a crowded voxel."""
    shape = boxes.shape
    place = wp.cw_mul(start - boxes.origin, boxes.density)
    if not _is_on_grid(boxes, place):
        return _UNKNOWN

    rates = wp.cw_mul(direction, boxes.density)
    x = _crossings(place[0], shape[0], rates[0])
    y = _crossings(place[1], shape[1], rates[1])
    z = _crossings(place[2], shape[2], rates[2])
    leaves = _less(_less(x[2], y[2]), z[2])
    sides = wp.vec3(x[0], y[0], z[0])
    corner = wp.vec3i(place)
    signs = wp.vec3i(wp.sign(rates))

    nearest = reach
    while True:
        box = (corner[0] * shape[1] + corner[1]) * shape[2] + corner[2]
        begin = boxes.first[box]
        end = boxes.first[box + 1]
        if end - begin > _CROWD:
            return _UNKNOWN
        if end > begin:
            local = start - boxes.origin - wp.cw_mul(wp.vec3(corner), boxes.size)
            nearest = _less(_least(_nearest_in(boxes, begin, end, local, direction)), nearest)
        side = _less(_less(sides[0], sides[1]), sides[2])
        if not side < _less(nearest, leaves):
            break
        steps = wp.vec3i(int(sides[0] <= side), int(sides[1] <= side), int(sides[2] <= side))
        sides += wp.cw_mul(wp.vec3(steps), wp.vec3(x[1], y[1], z[1]))
        corner += wp.cw_mul(steps, signs)
    return nearest


@wp.func
def free_share(triangles: wp.ref[Triangles], boxes: wp.ref[Boxes], start: wp.vec3, span: wp.vec3) -> float:
    """Return a ray's hit distance as a fraction of its length, or 1 if it hits nothing."""
    free = _traverse(boxes, start, span, 1.0)
    if free == _UNKNOWN:
        reach = wp.length(span)
        free = 1.0 - cast(triangles, start, span / reach, reach).depth / reach
    return free


@wp.func
def cast_down(triangles: wp.ref[Triangles], boxes: wp.ref[Boxes], start: wp.vec3, reach: float) -> Contact:
    """Cast a ray straight down one column of voxels, with the same result as `cast`."""
    place = wp.cw_mul(start - boxes.origin, boxes.density)
    if not _is_on_grid(boxes, place):
        return cast(triangles, start, -UP, reach)
    found = Contact()
    nearest = reach
    corner = wp.vec3i(place)
    for layer in range(corner[1], 0, -1):
        box = (corner[0] * boxes.shape[1] + layer) * boxes.shape[2] + corner[2]
        anchor = wp.vec3(float(corner[0]), float(layer), float(corner[2]))
        local = start - boxes.origin - wp.cw_mul(anchor, boxes.size)
        for number in range(boxes.first[box], boxes.first[box + 1]):
            metres = _nearest_in(boxes, number, number + 1, local, -UP)
            if _least(metres) < nearest:
                nearest = _least(metres)
                lane = int(0)
                for other in range(1, LANES):
                    lane = wp.where(metres[other] == nearest, other, lane)
                plane = boxes.packets[number].height
                normal = wp.vec3(plane.x[lane], plane.y[lane], plane.z[lane])
                found.depth = reach - nearest
                found.normal = wp.where(normal[1] > 0.0, normal, -normal)
                found.carrier = triangles.surfaces[boxes.faces[number, lane]] >> CARRIER_SHIFT
        if nearest <= local[1]:
            break
    return found
