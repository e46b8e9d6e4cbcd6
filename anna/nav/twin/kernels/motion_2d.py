"""How a 2D pilot moves through the level in one tick. Keep it in step with legs_2d.gd."""

import warp as wp

from anna.nav.twin.kernels.outlines import GAP
from anna.nav.twin.kernels.queries import UP, Contact
from anna.nav.twin.kernels.solids import SIDE, World
from anna.nav.twin.kernels.solids_2d import in_plane, in_space, overlap_platforms, push_out, sweep_pilot
from anna.nav.twin.kernels.state import Pilot

_SLIDES = wp.constant(3)
_STUCK = wp.constant(0.1)  # a pilot that gains less than this share of a stride has met a wall


@wp.func
def ground_under_box(world: wp.ref[World], clock: int, feet: wp.vec3, below: float) -> Contact:
    """As `find_ground`. A top-down level is all floor."""
    ground = Contact()
    ground.depth = below
    if world.view == SIDE:
        reach = world.radius + below
        hit = sweep_pilot(world, clock, feet + UP * world.radius, wp.vec2(0.0, -reach))
        ground.depth = wp.where(hit.normal[1] >= world.min_floor_normal, hit.amount * reach, 0.0)
        ground.carrier = hit.carrier
    return ground


@wp.func
def _climb(world: wp.ref[World], metres: float) -> float:
    """The height that the steepest floor gains over `metres`."""
    cosine = world.min_floor_normal
    return wp.abs(metres) * wp.sqrt(1.0 - cosine * cosine) / cosine + 2.0 * GAP


@wp.func
def _run(world: wp.ref[World], before: Pilot, stride: float) -> Pilot:
    """Move sideways. Where that is blocked, try to go over: up, on and down again."""
    pilot = before
    hit = sweep_pilot(world, pilot.clock, pilot.feet, wp.vec2(stride, 0.0))
    rest = stride * hit.amount
    pilot.feet += wp.vec3(stride - rest, 0.0, 0.0)
    is_slope = hit.normal[1] >= world.min_floor_normal
    if hit.amount == 0.0:
        return pilot
    if pilot.grounded or is_slope:
        rise = wp.max(world.step_height, wp.where(is_slope, _climb(world, rest), 0.0))
        rise *= 1.0 - sweep_pilot(world, pilot.clock, pilot.feet, wp.vec2(0.0, rise)).amount
        gained = 1.0 - sweep_pilot(world, pilot.clock, pilot.feet + UP * rise, wp.vec2(rest, 0.0)).amount
        over = pilot.feet + wp.vec3(rest * gained, rise, 0.0)
        down = sweep_pilot(world, pilot.clock, over, wp.vec2(0.0, -rise))
        if gained > _STUCK and (down.amount == 0.0 or down.normal[1] >= world.min_floor_normal):
            pilot.feet = over - UP * (rise * (1.0 - down.amount))
            return pilot
    if pilot.velocity[0] * stride > 0.0:
        pilot.velocity = wp.vec3()
    return pilot


@wp.func
def _from_the_side(world: wp.ref[World], before: Pilot, shift: wp.vec3) -> Pilot:
    stride = before.velocity[0] * world.dt + shift[0]
    pilot = _run(world, before, stride)
    drop = wp.max(world.step_height, _climb(world, stride)) + wp.abs(shift[1])
    if not before.grounded:
        pilot.fall_speed = wp.min(pilot.fall_speed + world.gravity * world.dt, world.max_fall_speed)
        drop = pilot.fall_speed * world.dt
    hit = sweep_pilot(world, pilot.clock, pilot.feet, wp.vec2(0.0, -drop))
    pilot.grounded = drop > 0.0 and hit.normal[1] >= world.min_floor_normal
    pilot.carrier = wp.where(pilot.grounded, hit.carrier, 0)
    if before.grounded and not pilot.grounded:
        return pilot  # it has run off an edge
    pilot.feet -= UP * (drop * (1.0 - hit.amount))
    if wp.abs(hit.normal[1]) >= world.min_floor_normal:
        pilot.fall_speed = 0.0
    elif hit.amount > 0.0:
        rest = wp.vec2(0.0, -drop * hit.amount)
        rest -= hit.normal * wp.dot(rest, hit.normal)
        pilot.feet += in_space(world, rest * (1.0 - sweep_pilot(world, pilot.clock, pilot.feet, rest).amount))
    return pilot


@wp.func
def _from_above(world: wp.ref[World], before: Pilot) -> Pilot:
    pilot = before
    motion = in_plane(world, pilot.velocity) * world.dt
    for _ in range(_SLIDES):
        hit = sweep_pilot(world, pilot.clock, pilot.feet, motion)
        pilot.feet += in_space(world, motion * (1.0 - hit.amount))
        motion = (motion - hit.normal * wp.dot(motion, hit.normal)) * hit.amount
    pilot.grounded = True
    pilot.fall_speed = 0.0
    return pilot


@wp.func
def move_in_2d(world: wp.ref[World], before: Pilot, shift: wp.vec3) -> Pilot:
    """`shift` is how far the floor carries the pilot."""
    pilot = before
    pilot.feet += UP * wp.max(shift[1], 0.0)
    if overlap_platforms(world, pilot.clock, pilot.feet).amount > 0.0:
        free = push_out(world, pilot.clock, pilot.feet)
        pilot.feet = wp.vec3(free[0], free[1], free[2])
    if world.view == SIDE:
        return _from_the_side(world, pilot, shift)
    return _from_above(world, pilot)
