"""Rays and capsules against a level's triangles."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# ruff: noqa: RUF046, UP018

import warp as wp

from anna.nav.level import Surface

SOLID = wp.constant(int(Surface.SOLID))
TWO_SIDED = wp.constant(int(Surface.TWO_SIDED))
CARRIER_SHIFT = wp.constant(8)
UP = wp.constant(wp.vec3(0.0, 1.0, 0.0))


@wp.struct
class Triangles:
    mesh: wp.uint64
    surfaces: wp.array[wp.int32]  # `Surface` flags, plus `Contact.carrier` << CARRIER_SHIFT


@wp.struct
class Contact:
    depth: float  # 0 where nothing touches
    normal: wp.vec3
    carrier: int  # the platform or conveyor that was touched, from 1; 0 for scenery


@wp.func
def cast(triangles: wp.ref[Triangles], start: wp.vec3, direction: wp.vec3, reach: float) -> Contact:
    """Cast a ray as Godot does, and return the first hit. `depth` is `reach` minus the hit distance."""
    found = Contact()
    travelled = float(0.0)
    for _ in range(32):
        hit = wp.mesh_query_ray(triangles.mesh, start + direction * travelled, direction, reach - travelled)
        if not hit.result:
            break
        travelled += hit.t
        front = wp.dot(hit.normal, direction) < 0.0
        if front or (triangles.surfaces[hit.face] & TWO_SIDED) != 0:
            found.depth = reach - travelled
            found.normal = wp.where(front, hit.normal, -hit.normal)
            found.carrier = triangles.surfaces[hit.face] >> CARRIER_SHIFT
            break
        travelled += 1.0e-3
    return found


@wp.func
def inside_solid(triangles: wp.ref[Triangles], point: wp.vec3) -> bool:
    hit = wp.mesh_query_ray(triangles.mesh, point, UP, 1.0e6)
    if hit.result:
        return hit.normal[1] > 0.0 and (triangles.surfaces[hit.face] & SOLID) != 0
    return False


@wp.func
def _over_face(point: wp.vec3, a: wp.vec3, b: wp.vec3, c: wp.vec3, normal: wp.vec3) -> bool:
    return (
        wp.dot(wp.cross(b - a, point - a), normal) >= 0.0
        and wp.dot(wp.cross(c - b, point - b), normal) >= 0.0
        and wp.dot(wp.cross(a - c, point - c), normal) >= 0.0
    )


@wp.func
def _gap_to_edge(low: wp.vec3, high: wp.vec3, a: wp.vec3, b: wp.vec3) -> wp.vec3:
    along = wp.closest_point_edge_edge(low, high, a, b, 1.0e-9)
    return wp.lerp(low, high, along[0]) - wp.lerp(a, b, along[1])  # type: ignore[index, operator]


@wp.func
def _shorter(a: wp.vec3, b: wp.vec3) -> wp.vec3:
    return wp.where(wp.length_sq(a) <= wp.length_sq(b), a, b)


@wp.func
def _beyond_edge(low: wp.vec3, high: wp.vec3, a: wp.vec3, b: wp.vec3, normal: wp.vec3) -> wp.vec2:
    """Return how far the points `low` and `high` lie outside a triangle's edge from `a` to `b`."""
    outwards = wp.cross(b - a, normal)
    return wp.vec2(wp.dot(low - a, outwards), wp.dot(high - a, outwards)) / wp.length(b - a)


@wp.func
def _touch_triangle(
    low: wp.vec3, high: wp.vec3, radius: float, a: wp.vec3, b: wp.vec3, c: wp.vec3
) -> Contact:
    contact = Contact()
    normal = wp.normalize(wp.cross(b - a, c - a))
    low_side = wp.dot(low - a, normal)
    high_side = wp.dot(high - a, normal)
    if wp.min(low_side, high_side) >= radius or wp.max(low_side, high_side) <= -radius:
        return contact

    # The point of the axis nearest the plane is nearest the triangle too, if it lies over the face.
    share = wp.where(wp.abs(low_side) <= wp.abs(high_side), 0.0, 1.0)
    if low_side * high_side < 0.0:
        share = low_side / (low_side - high_side)
    over_plane = wp.abs(wp.lerp(low_side, high_side, share))
    first = _beyond_edge(low, high, a, b, normal)
    second = _beyond_edge(low, high, b, c, normal)
    third = _beyond_edge(low, high, c, a, normal)
    aside = wp.max(wp.vec4(wp.min(first), wp.min(second), wp.min(third), 0.0))
    if aside * aside + over_plane * over_plane >= radius * radius:
        return contact  # most triangles end here, before the costly search of their edges
    if _over_face(wp.lerp(low, high, share), a, b, c, normal):
        contact.depth = radius - over_plane
        contact.normal = normal * wp.sign(low_side + high_side)
        return contact

    gap = wp.vec3(radius)
    if wp.max(first) > 0.0:
        gap = _shorter(gap, _gap_to_edge(low, high, a, b))
    if wp.max(second) > 0.0:
        gap = _shorter(gap, _gap_to_edge(low, high, b, c))
    if wp.max(third) > 0.0:
        gap = _shorter(gap, _gap_to_edge(low, high, c, a))
    other_end = wp.lerp(low, high, wp.round(1.0 - share))
    if _over_face(other_end, a, b, c, normal):
        gap = _shorter(gap, normal * wp.dot(other_end - a, normal))
    contact.depth = wp.max(0.0, radius - wp.length(gap))
    contact.normal = wp.normalize(gap)
    return contact


@wp.func
def touch_capsule(triangles: wp.ref[Triangles], low: wp.vec3, high: wp.vec3, radius: float) -> Contact:
    deepest = Contact()
    margin = wp.vec3(radius)
    query = wp.mesh_query_aabb(triangles.mesh, wp.min(low, high) - margin, wp.max(low, high) + margin)
    face = int(0)
    while wp.mesh_query_next(query, face):
        a = wp.mesh_get_point(triangles.mesh, 3 * face)
        b = wp.mesh_get_point(triangles.mesh, 3 * face + 1)
        c = wp.mesh_get_point(triangles.mesh, 3 * face + 2)
        contact = _touch_triangle(low, high, radius - deepest.depth, a, b, c)  # only a deeper one matters
        if contact.depth > 0.0:
            deepest.depth += contact.depth
            deepest.normal = contact.normal
            deepest.carrier = triangles.surfaces[face] >> CARRIER_SHIFT
    return deepest


@wp.func
def touch(triangles: wp.ref[Triangles], feet: wp.vec3, bottom: float, top: float, radius: float) -> Contact:
    """The deepest contact of an upright capsule that spans `bottom` to `top` above the feet."""
    return touch_capsule(triangles, feet + UP * (bottom + radius), feet + UP * (top - radius), radius)
