"""One physics tick of the pilot (anna's stock character). Keep it in step with the pilot's GDScript."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# ruff: noqa: UP018

import warp as wp

from anna.nav.twin.kernels.motion_2d import ground_under_box, move_in_2d
from anna.nav.twin.kernels.outlines import is_enclosed, overlap
from anna.nav.twin.kernels.queries import UP, Contact, inside_solid, touch
from anna.nav.twin.kernels.sight import cast_down
from anna.nav.twin.kernels.solids import (
    NO_PLATFORMS,
    SPACE,
    Room,
    World,
    cast_platforms,
    find_room,
    has_room,
    is_within,
    pose_at,
    touch_solids,
    trigger_at,
)
from anna.nav.twin.kernels.solids_2d import box_at
from anna.nav.twin.kernels.state import Pilot

MARGIN = wp.constant(1.0e-3)  # the gap kept to a wall, as in the engine
HAZARD_SOLE = wp.constant(0.05)  # how far below the feet a hazard still counts
_MOST_SUBSTEPS = wp.constant(64.0)
_ROOM = wp.constant(0.5)  # metres; half the width of the empty box that a pilot looks for


@wp.func
def flat(vector: wp.vec3) -> wp.vec3:
    return wp.vec3(vector[0], 0.0, vector[2])


@wp.func
def _substeps(world: wp.ref[World], distance: float) -> int:
    # Move less than a radius at a time, so that the capsule cannot tunnel through a thin wall.
    return int(wp.ceil(wp.min(distance / (0.5 * world.radius), _MOST_SUBSTEPS)))


@wp.func
def push_from_walls(world: wp.ref[World], clock: int, room: Room, feet: wp.vec3, limit: float) -> wp.vec4:
    """Push the capsule sideways out of walls. Return the feet's new x, y, z and the remaining overlap."""
    free = feet
    depth = float(0.0)
    for attempt in range(5):
        contact = touch_solids(world, clock, room, free)
        depth = contact.depth
        slant = wp.length(flat(contact.normal))
        if depth <= 0.0 or slant < 0.01 or attempt == 4:
            break
        free += flat(contact.normal) * (wp.min((depth + MARGIN) / slant, limit + MARGIN) / slant)
    return wp.vec4(free[0], free[1], free[2], depth)


@wp.func
def _walk(world: wp.ref[World], clock: int, room: Room, feet: wp.vec3, motion: wp.vec3) -> wp.vec3:
    moved = feet
    count = _substeps(world, wp.length(motion))
    for _ in range(count):
        stride = motion / float(count)
        pushed = push_from_walls(world, clock, room, moved + stride, wp.length(stride))
        # Wedged: go no deeper, but let a pilot that the ground lifted into something walk out.
        if pushed[3] > 2.0 * MARGIN and pushed[3] > touch_solids(world, clock, room, moved).depth + MARGIN:
            break
        moved = wp.vec3(pushed[0], pushed[1], pushed[2])
    return moved


@wp.func
def _fall(world: wp.ref[World], before: Pilot) -> Pilot:
    """Apply one tick of gravity and vertical motion, and set `grounded` if the capsule hits a floor."""
    pilot = before
    pilot.fall_speed = wp.min(pilot.fall_speed + world.gravity * world.dt, world.max_fall_speed)
    drop = pilot.fall_speed * world.dt
    count = _substeps(world, wp.abs(drop))
    for _ in range(count):
        stride = drop / float(count)
        pilot.feet -= UP * stride
        contact = touch_solids(world, pilot.clock, pilot.room, pilot.feet)
        if contact.depth > 0.0:
            # As for Godot's characters, a wall that leans over is no ceiling: a jump slides along it.
            if drop < 0.0 and contact.normal[1] <= -world.min_floor_normal:
                pilot.feet -= UP * wp.min((contact.depth + MARGIN) / -contact.normal[1], -stride)
                pilot.fall_speed = 0.0
                break
            if drop > 0.0 and contact.normal[1] >= world.min_floor_normal:
                pilot.feet += UP * ((contact.depth + MARGIN) / contact.normal[1])
                pilot.grounded = True
                pilot.carrier = contact.carrier
                break
            pilot.feet += contact.normal * (contact.depth + MARGIN)
    return pilot


@wp.func
def _ground_under_ray(world: wp.ref[World], clock: int, feet: wp.vec3, below: float) -> Contact:
    above = world.step_height + world.radius
    hit = cast_down(world.solids, world.boxes, feet + UP * above, above + below)
    deck = cast_platforms(world, clock, feet + UP * above, -UP, above + below)
    # A platform that is flush with the floor still carries the pilot.
    if deck.depth > 0.0 and deck.depth > hit.depth - MARGIN:
        hit = deck
    if hit.normal[1] < world.min_floor_normal:
        return Contact()
    return hit


@wp.func
def find_ground(world: wp.ref[World], clock: int, feet: wp.vec3, below: float) -> Contact:
    """Find a floor at most `below` metres under the feet. `depth` is its height over that limit, or 0."""
    if world.view == SPACE:
        return _ground_under_ray(world, clock, feet, below)
    return ground_under_box(world, clock, feet, below)


@wp.func
def in_hazard(world: wp.ref[World], feet: wp.vec3) -> bool:
    middle = feet + UP * (0.5 * world.height)
    reach = world.height + world.radius
    if not (world.has_hazards and is_within(middle, world.hazard_low, world.hazard_high, reach)):
        return False
    if world.view != SPACE:
        box = box_at(world, feet)
        box.half += wp.vec2(HAZARD_SOLE)
        touches = overlap(world.hazard_outlines, box).amount > 0.0
        return touches or is_enclosed(world.hazard_outlines, box.middle)
    contact = touch(world.hazards, feet, -HAZARD_SOLE, world.height, world.radius)
    return contact.depth > 0.0 or inside_solid(world.hazards, middle)


@wp.func
def carried(world: wp.ref[World], pilot: Pilot) -> wp.vec3:
    """Return how far the platform or conveyor under the character moves it in the next tick."""
    if pilot.carrier == 0:
        return wp.vec3()
    number = pilot.carrier - 1
    if number < world.platforms:
        aboard = wp.transform_point(wp.transform_inverse(pose_at(world, number, pilot.clock)), pilot.feet)
        way = wp.transform_point(pose_at(world, number, pilot.clock + 1), aboard) - pilot.feet
        return wp.where(wp.length(way) > world.height, wp.vec3(), way)  # it has snapped back to its start
    belt = world.carriers[number]
    return flat(belt.drift + wp.cross(belt.spin, pilot.feet - belt.top)) * world.dt


@wp.func
def _steer(world: wp.ref[World], before: Pilot, wish: wp.vec3, jump: bool) -> Pilot:
    pilot = before
    change = wish - pilot.velocity
    most = wp.where(pilot.grounded, world.acceleration, world.air_acceleration) * world.dt
    pilot.velocity = wp.where(wp.length(change) <= most, wish, pilot.velocity + wp.normalize(change) * most)
    if jump and pilot.grounded:
        pilot.fall_speed = -world.jump_speed
        pilot.grounded = False
        pilot.is_jumping = True
    elif jump and pilot.air_jumps > 0 and pilot.fall_speed >= 0.0:
        pilot.fall_speed = -world.air_jump_speed
        pilot.air_jumps -= 1
        pilot.is_jumping = True
    elif pilot.is_jumping and not jump:
        pilot.fall_speed = wp.max(pilot.fall_speed, pilot.fall_speed * world.jump_cut)
        pilot.is_jumping = False
    return pilot


@wp.func
def set_off(world: wp.ref[World], before: Pilot, trigger: int) -> Pilot:
    pilot = before
    volume = world.triggers[trigger - 1]
    pilot.set_off = trigger
    pilot.trigger = trigger
    pilot.grounded = False
    pilot.is_jumping = False
    pilot.carrier = 0
    if volume.teleports:
        pilot.feet = volume.vector
        pilot.fall_speed = 0.0
        pilot.trigger = trigger_at(world, pilot.feet)  # a trigger at the exit must not send it back
    else:
        pilot.fall_speed = -volume.vector[1]
        if wp.length(flat(volume.vector)) > 0.0:
            pilot.velocity = flat(volume.vector)
    return pilot


@wp.func
def _move_in_3d(world: wp.ref[World], before: Pilot, shift: wp.vec3) -> Pilot:
    pilot = before
    motion = pilot.velocity * world.dt + flat(shift)
    pilot.cramped -= 1
    if pilot.cramped <= 0 and not has_room(pilot.room, pilot.feet + motion):
        half = wp.vec3(_ROOM, wp.where(pilot.grounded, 0.5 * world.step_height, _ROOM), _ROOM)
        pilot.room = find_room(world, pilot.feet + wp.normalize(motion) * (0.8 * _ROOM), half)
        pilot.cramped = wp.where(pilot.room.half[0] > 0.0, 0, 6)
    pilot.feet = _walk(world, pilot.clock, pilot.room, pilot.feet + UP * shift[1], motion)

    snap = wp.where(pilot.grounded, world.step_height, 0.0)
    airborne = not pilot.grounded
    pilot.grounded = False
    pilot.carrier = 0
    if airborne:
        pilot = _fall(world, pilot)
    if pilot.fall_speed >= 0.0:
        ground = _ground_under_ray(world, pilot.clock, pilot.feet, snap)
        if ground.depth > 0.0:
            pilot.feet = wp.vec3(pilot.feet[0], pilot.feet[1] - snap + ground.depth, pilot.feet[2])
            pilot.grounded = True
            pilot.carrier = ground.carrier
    return pilot


@wp.func
def tick(world: wp.ref[World], before: Pilot, wish: wp.vec3, jump: bool) -> Pilot:
    """Advance the pilot by one physics tick. `wish` is the velocity that the pilot steers for."""
    shift = carried(world, before)
    pilot = _steer(world, before, wish, jump)
    pilot.clock += wp.where(pilot.clock == NO_PLATFORMS, 0, 1)
    if world.view == SPACE:  # noqa: SIM108 - Warp would run both
        pilot = _move_in_3d(world, pilot, shift)
    else:
        pilot = move_in_2d(world, pilot, shift)
    if pilot.grounded:
        pilot.fall_speed = 0.0
        pilot.air_jumps = world.air_jumps
    if in_hazard(world, pilot.feet):
        pilot.hazard = True

    inside = trigger_at(world, pilot.feet)
    pilot.set_off = 0
    if inside != 0 and inside != pilot.trigger:
        return set_off(world, pilot, inside)
    pilot.trigger = inside
    return pilot
