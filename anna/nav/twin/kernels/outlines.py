"""Rays and moving boxes against the edges of a 2D level. Points are in the level's own plane."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# Its stubs do not let a vector of integers be indexed.
# ruff: noqa: RUF046, UP018
# mypy: disable-error-code="index"

import warp as wp

from anna.nav.level import Surface
from anna.nav.twin.kernels.queries import CARRIER_SHIFT, SOLID

ONE_WAY = wp.constant(int(Surface.ONE_WAY))
PASSABLE = wp.constant(int(Surface.PASSABLE))
GAP = wp.constant(2.0e-3)  # metres kept to a surface, like the engine's safe margin
_SLOP = wp.constant(1.0e-3)  # an overlap this small still counts as touching from outside
_CATCH = wp.constant(0.12)  # how far a rising one-way platform may have passed the feet, and still lift them
_FAR = wp.constant(1.0e30)


@wp.struct
class Outlines:
    """Edges in a grid of square cells. Cell c, counted in C order, has members[first[c] : first[c + 1]]."""

    ends: wp.array[wp.vec4]
    surfaces: wp.array[wp.int32]  # as in `Triangles`
    origin: wp.vec2
    cell: float
    shape: wp.vec2i
    first: wp.array[wp.int32]
    members: wp.array[wp.int32]


@wp.struct
class Box:
    middle: wp.vec2
    half: wp.vec2
    bevel: float  # how much of each side its corners lose


@wp.struct
class Hit:
    amount: float  # of a sweep, the share that is left to go; of an overlap, its depth. 0 for no hit.
    normal: wp.vec2
    carrier: int  # as in `Contact`


@wp.func
def _normal_of(a: wp.vec2, b: wp.vec2) -> wp.vec2:
    return wp.normalize(wp.vec2(b[1] - a[1], a[0] - b[0]))


@wp.func
def _axis(number: int, normal: wp.vec2) -> wp.vec2:
    """The axes along which a box and an edge can lie apart. The last two are for bevelled corners."""
    if number == 0:
        return wp.vec2(0.0, 1.0)
    if number == 1:
        return wp.vec2(1.0, 0.0)
    if number == 2:
        return normal
    return wp.vec2(0.70710678, wp.where(number == 3, 0.70710678, -0.70710678))


@wp.func
def _gaps(box: Box, a: wp.vec2, b: wp.vec2, axis: wp.vec2) -> wp.vec2:
    """How far the near and the far side of the box lie beyond an edge along `axis`."""
    size = wp.abs(axis)
    extent = wp.dot(size, box.half) - box.bevel * wp.min(size)
    one = wp.dot(box.middle - a, axis)
    other = wp.dot(box.middle - b, axis)
    return wp.vec2(wp.min(one, other) - extent, wp.max(one, other) + extent)


@wp.func
def sweep_edge(box: Box, motion: wp.vec2, a: wp.vec2, b: wp.vec2, surface: int) -> Hit:
    hit = Hit()
    normal = _normal_of(a, b)
    if wp.dot(motion, normal) >= 0.0 or (surface & PASSABLE) != 0:
        return hit
    enters = float(-_FAR)
    leaves = float(_FAR)
    closing = float(0.0)
    facing = wp.vec2()
    for number in range(wp.where(box.bevel > 0.0, 5, 3)):
        axis = _axis(number, normal)
        axis = wp.where(wp.dot(motion, axis) > 0.0, -axis, axis)
        speed = -wp.dot(motion, axis)
        gaps = _gaps(box, a, b, axis)
        if speed < 1.0e-6:
            if gaps[0] > -_SLOP or gaps[1] < _SLOP:
                return hit
        else:
            leaves = wp.min(leaves, gaps[1] / speed)
            if gaps[0] / speed > enters:
                enters = gaps[0] / speed
                closing = speed
                facing = axis
    if enters >= leaves or leaves <= 0.0 or enters * closing < -_SLOP or closing == 0.0:
        return hit
    if (surface & ONE_WAY) == 0 or wp.dot(facing, normal) > 0.7:
        hit.amount = wp.clamp(1.0 - enters + GAP / closing, 0.0, 1.0)
        hit.normal = facing
        hit.carrier = surface >> CARRIER_SHIFT
    return hit


@wp.func
def overlap_edge(box: Box, a: wp.vec2, b: wp.vec2, surface: int) -> Hit:
    """The shortest way for the box to the outside of an edge that it overlaps."""
    hit = Hit()
    normal = _normal_of(a, b)
    depth = float(_FAR)
    facing = wp.vec2()
    for number in range(wp.where(box.bevel > 0.0, 5, 3)):
        axis = _axis(number, normal)
        axis = wp.where(wp.dot(axis, normal) < 0.0, -axis, axis)
        gaps = _gaps(box, a, b, axis)
        if gaps[0] >= 0.0 or gaps[1] <= 0.0:
            return hit
        if -gaps[0] < depth:
            depth = -gaps[0]
            facing = axis
        if gaps[1] < depth and wp.dot(axis, normal) < 0.1:  # past either end, but never to its inside
            depth = gaps[1]
            facing = -axis
    if (surface & PASSABLE) == 0 and (
        (surface & ONE_WAY) == 0 or (depth < _CATCH and wp.dot(facing, normal) > 0.7)
    ):
        hit.amount = depth
        hit.normal = facing
        hit.carrier = surface >> CARRIER_SHIFT
    return hit


@wp.func
def ray_edge(start: wp.vec2, span: wp.vec2, a: wp.vec2, b: wp.vec2) -> float:
    """The share of a ray that lies before the outside of an edge, or 1."""
    way = b - a
    facing = way[0] * span[1] - way[1] * span[0]
    offset = start - a
    along = offset[0] * span[1] - offset[1] * span[0]
    share = offset[0] * way[1] - offset[1] * way[0]
    if facing <= 0.0 or along < 0.0 or along > facing or share < 0.0:
        return 1.0
    return wp.min(share / facing, 1.0)


@wp.func
def _cell_of(outlines: wp.ref[Outlines], point: wp.vec2) -> wp.vec2i:
    place = (point - outlines.origin) / outlines.cell
    return wp.vec2i(
        int(wp.clamp(place[0], 0.0, float(outlines.shape[0] - 1))),
        int(wp.clamp(place[1], 0.0, float(outlines.shape[1] - 1))),
    )


@wp.func
def _entries(outlines: wp.ref[Outlines], column: int, low: wp.vec2i, high: wp.vec2i) -> wp.vec2i:
    """The range of `members` for the cells of one column, from the row of `low` to that of `high`."""
    base = column * outlines.shape[1]
    return wp.vec2i(outlines.first[base + low[1]], outlines.first[base + high[1] + 1])


@wp.func
def sweep(outlines: wp.ref[Outlines], box: Box, motion: wp.vec2) -> Hit:
    first = Hit()
    reach = box.half + wp.vec2(GAP)
    low = _cell_of(outlines, wp.min(box.middle, box.middle + motion) - reach)
    high = _cell_of(outlines, wp.max(box.middle, box.middle + motion) + reach)
    for column in range(low[0], high[0] + 1):
        entries = _entries(outlines, column, low, high)
        for entry in range(entries[0], entries[1]):
            edge = outlines.members[entry]
            ends = outlines.ends[edge]
            hit = sweep_edge(
                box, motion, wp.vec2(ends[0], ends[1]), wp.vec2(ends[2], ends[3]), outlines.surfaces[edge]
            )
            if hit.amount > first.amount:
                first = hit
    return first


@wp.func
def overlap(outlines: wp.ref[Outlines], box: Box) -> Hit:
    """The deepest overlap with an edge that is not one-way."""
    deepest = Hit()
    low = _cell_of(outlines, box.middle - box.half)
    high = _cell_of(outlines, box.middle + box.half)
    for column in range(low[0], high[0] + 1):
        entries = _entries(outlines, column, low, high)
        for entry in range(entries[0], entries[1]):
            edge = outlines.members[entry]
            ends = outlines.ends[edge]
            surface = outlines.surfaces[edge]
            hit = overlap_edge(box, wp.vec2(ends[0], ends[1]), wp.vec2(ends[2], ends[3]), surface)
            if hit.amount > deepest.amount and (surface & ONE_WAY) == 0:
                deepest = hit
    return deepest


@wp.func
def free_share_2d(outlines: wp.ref[Outlines], start: wp.vec2, span: wp.vec2) -> float:
    share = float(1.0)
    low = _cell_of(outlines, wp.min(start, start + span))
    high = _cell_of(outlines, wp.max(start, start + span))
    for column in range(low[0], high[0] + 1):
        entries = _entries(outlines, column, low, high)
        for entry in range(entries[0], entries[1]):
            ends = outlines.ends[outlines.members[entry]]
            share = wp.min(share, ray_edge(start, span, wp.vec2(ends[0], ends[1]), wp.vec2(ends[2], ends[3])))
    return share


@wp.func
def is_enclosed(outlines: wp.ref[Outlines], point: wp.vec2) -> bool:
    """Whether a point is inside a solid: a line from it to the grid's end leaves more than it enters."""
    winding = int(0)
    own = _cell_of(outlines, point)
    for row in range(own[1], outlines.shape[1]):
        cell = wp.vec2i(own[0], row)
        entries = _entries(outlines, own[0], cell, cell)
        for entry in range(entries[0], entries[1]):
            edge = outlines.members[entry]
            ends = outlines.ends[edge]
            if (outlines.surfaces[edge] & SOLID) != 0 and (ends[0] > point[0]) != (ends[2] > point[0]):
                height = wp.lerp(ends[1], ends[3], (point[0] - ends[0]) / (ends[2] - ends[0]))
                if height > point[1] and _cell_of(outlines, wp.vec2(point[0], height))[1] == row:
                    winding += wp.where(ends[0] > ends[2], 1, -1)
    return winding > 0
