"""A 2D level as the kernels see it: the pilot's box among the scenery and the platforms."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# ruff: noqa: UP018

import warp as wp

from anna.nav.twin.kernels.outlines import (
    GAP,
    Box,
    Hit,
    free_share_2d,
    overlap,
    overlap_edge,
    ray_edge,
    sweep,
    sweep_edge,
)
from anna.nav.twin.kernels.solids import NO_PLATFORMS, SIDE, World, is_near, pose_at

BEVEL = wp.constant(0.586)  # of a top-down pilot's smaller half, which makes a square a regular octagon


@wp.func
def in_plane(world: wp.ref[World], vector: wp.vec3) -> wp.vec2:
    return wp.vec2(vector[0], wp.where(world.view == SIDE, vector[1], vector[2]))


@wp.func
def in_space(world: wp.ref[World], vector: wp.vec2) -> wp.vec3:
    return wp.where(
        world.view == SIDE, wp.vec3(vector[0], vector[1], 0.0), wp.vec3(vector[0], 0.0, vector[1])
    )


@wp.func
def box_at(world: wp.ref[World], feet: wp.vec3) -> Box:
    box = Box()
    box.half = wp.vec2(world.radius, 0.5 * world.height)
    box.middle = in_plane(world, feet)
    if world.view == SIDE:
        box.middle += wp.vec2(0.0, box.half[1])
    else:
        box.bevel = BEVEL * wp.min(box.half)
    return box


@wp.func
def _deck_edge(world: wp.ref[World], pose: wp.transform, edge: int) -> wp.mat22:
    ends = world.deck_outlines.ends[edge]
    a = in_plane(world, wp.transform_point(pose, in_space(world, wp.vec2(ends[0], ends[1]))))
    b = in_plane(world, wp.transform_point(pose, in_space(world, wp.vec2(ends[2], ends[3]))))
    return wp.mat22(a[0], a[1], b[0], b[1])


@wp.func
def _meet_platforms(world: wp.ref[World], clock: int, feet: wp.vec3, motion: wp.vec2, known: Hit) -> Hit:
    """Sweep the pilot against the platforms or, with no motion, overlap it. Return the greater hit."""
    found = known
    box = box_at(world, feet)
    reach = wp.length(box.half) + wp.length(motion)
    for number in range(wp.where(clock == NO_PLATFORMS, 0, world.platforms)):
        if is_near(world, number, clock, in_space(world, box.middle), reach):
            pose = pose_at(world, number, clock)
            for edge in range(world.carriers[number].first_edge, world.carriers[number].end_edge):
                ends = _deck_edge(world, pose, edge)
                surface = world.deck_outlines.surfaces[edge]
                hit = Hit()
                if motion[0] == 0.0 and motion[1] == 0.0:
                    hit = overlap_edge(box, ends[0], ends[1], surface)
                else:
                    hit = sweep_edge(box, motion, ends[0], ends[1], surface)
                if hit.amount > found.amount:
                    found = hit
    return found


@wp.func
def sweep_pilot(world: wp.ref[World], clock: int, feet: wp.vec3, motion: wp.vec2) -> Hit:
    if motion[0] == 0.0 and motion[1] == 0.0:
        return Hit()
    return _meet_platforms(world, clock, feet, motion, sweep(world.outlines, box_at(world, feet), motion))


@wp.func
def overlap_platforms(world: wp.ref[World], clock: int, feet: wp.vec3) -> Hit:
    return _meet_platforms(world, clock, feet, wp.vec2(), Hit())


@wp.func
def push_out(world: wp.ref[World], clock: int, feet: wp.vec3) -> wp.vec4:
    """Push the pilot out of what it overlaps. Return the feet's new x, y, z and the remaining overlap."""
    free = feet
    depth = float(0.0)
    for attempt in range(5):
        hit = _meet_platforms(world, clock, free, wp.vec2(), overlap(world.outlines, box_at(world, free)))
        depth = hit.amount
        if depth == 0.0 or attempt == 4:
            break
        free += in_space(world, hit.normal * (depth + GAP))
    return wp.vec4(free[0], free[1], free[2], depth)


@wp.func
def look_2d(world: wp.ref[World], clock: int, eye: wp.vec3, reach: wp.vec3) -> float:
    """Return a ray's hit distance as a fraction of its length, or 1 if it hits nothing."""
    start = in_plane(world, eye)
    span = in_plane(world, reach)
    share = free_share_2d(world.outlines, start, span)
    for number in range(wp.where(clock == NO_PLATFORMS, 0, world.platforms)):
        if is_near(world, number, clock, eye + 0.5 * share * reach, 0.5 * share * wp.length(span)):
            pose = pose_at(world, number, clock)
            for edge in range(world.carriers[number].first_edge, world.carriers[number].end_edge):
                ends = _deck_edge(world, pose, edge)
                share = wp.min(share, ray_edge(start, span, ends[0], ends[1]))
    return share
