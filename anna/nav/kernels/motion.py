"""One physics tick of the stock pilot. It mirrors the pilot's GDScript: change both together."""

# Warp takes a bare literal for a constant, so a variable starts as float(0.0).
# ruff: noqa: RUF046, UP018

import warp as wp

from anna.nav.kernels.queries import UP, Triangles, cast, inside_solid, touch

MARGIN = wp.constant(1.0e-3)  # the gap kept to a wall, as in the engine
HAZARD_SOLE = wp.constant(0.05)  # how far below the feet a hazard still counts


@wp.struct
class World:
    """A level and the measures of the pilot in it."""

    solids: Triangles
    hazards: Triangles
    has_hazards: bool
    dt: float
    radius: float
    height: float
    step_height: float
    min_floor_normal: float
    gravity: float
    jump_speed: float
    max_fall_speed: float


@wp.struct
class Pilot:
    feet: wp.vec3
    fall_speed: float
    grounded: bool
    hazard: bool


@wp.func
def standing(feet: wp.vec3) -> Pilot:
    pilot = Pilot()
    pilot.feet = feet
    pilot.grounded = True
    return pilot


@wp.func
def _substeps(world: World, distance: float) -> int:
    # Less than a radius at a time, so that no wall is thin enough to pass.
    return int(wp.ceil(distance / (0.5 * world.radius)))


@wp.func
def push_from_walls(world: World, feet: wp.vec3, limit: float) -> wp.vec4:
    """Move sideways out of whatever the capsule overlaps. The fourth value is the overlap that remains."""
    free = feet
    depth = float(0.0)
    attempts = int(0)
    while True:
        contact = touch(world.solids, free, world.step_height, world.height, world.radius)
        depth = contact.depth
        flat = wp.vec3(contact.normal[0], 0.0, contact.normal[2])
        slant = wp.length(flat)
        if depth <= 0.0 or slant < 0.01 or attempts == 4:
            break
        free += flat * (wp.min((depth + MARGIN) / slant, limit + MARGIN) / slant)
        attempts += 1
    return wp.vec4(free[0], free[1], free[2], depth)


@wp.func
def _walk(world: World, feet: wp.vec3, motion: wp.vec3) -> wp.vec3:
    moved = feet
    count = _substeps(world, wp.length(motion))
    for _ in range(count):
        stride = motion / float(count)
        pushed = push_from_walls(world, moved + stride, wp.length(stride))
        # Wedged: go no deeper, but let a pilot that the ground lifted into something walk out.
        if pushed[3] > 2.0 * MARGIN:
            before = touch(world.solids, moved, world.step_height, world.height, world.radius)
            if pushed[3] > before.depth + MARGIN:
                break
        moved = wp.vec3(pushed[0], pushed[1], pushed[2])
    return moved


@wp.func
def _fall(world: World, before: Pilot) -> Pilot:
    """Move along the vertical. `grounded` then says whether the capsule itself came to rest."""
    pilot = before
    pilot.fall_speed = wp.min(pilot.fall_speed + world.gravity * world.dt, world.max_fall_speed)
    drop = pilot.fall_speed * world.dt
    count = _substeps(world, wp.abs(drop))
    for _ in range(count):
        stride = drop / float(count)
        pilot.feet -= UP * stride
        contact = touch(world.solids, pilot.feet, world.step_height, world.height, world.radius)
        if contact.depth > 0.0:
            if drop < 0.0 and contact.normal[1] < -0.01:
                pilot.feet -= UP * wp.min((contact.depth + MARGIN) / -contact.normal[1], -stride)
                pilot.fall_speed = 0.0
                break
            if drop > 0.0 and contact.normal[1] >= world.min_floor_normal:
                pilot.feet += UP * ((contact.depth + MARGIN) / contact.normal[1])
                pilot.grounded = True
                break
            pilot.feet += contact.normal * (contact.depth + MARGIN)
    return pilot


@wp.func
def find_ground(world: World, feet: wp.vec3, below: float) -> wp.vec2:
    """Whether there is floor from the capsule down to `below` under the feet, and its height."""
    above = world.step_height + world.radius
    hit = cast(world.solids, feet + UP * above, -UP, above + below)
    found = hit.depth > 0.0 and hit.normal[1] >= world.min_floor_normal
    return wp.vec2(wp.where(found, 1.0, 0.0), feet[1] - below + hit.depth)


@wp.func
def in_hazard(world: World, feet: wp.vec3) -> bool:
    if not world.has_hazards:
        return False
    contact = touch(world.hazards, feet, -HAZARD_SOLE, world.height, world.radius)
    return contact.depth > 0.0 or inside_solid(world.hazards, feet + UP * (0.5 * world.height))


@wp.func
def tick(world: World, before: Pilot, velocity: wp.vec3, jump: bool) -> Pilot:
    pilot = before
    if pilot.grounded and jump:
        pilot.fall_speed = -world.jump_speed
        pilot.grounded = False
    pilot.feet = _walk(world, pilot.feet, velocity * world.dt)

    snap = wp.where(pilot.grounded, world.step_height, 0.0)
    airborne = not pilot.grounded
    pilot.grounded = False
    if airborne:
        pilot = _fall(world, pilot)
    if pilot.fall_speed >= 0.0:
        ground = find_ground(world, pilot.feet, snap)
        if ground[0] > 0.0:
            pilot.feet = wp.vec3(pilot.feet[0], ground[1], pilot.feet[2])
            pilot.grounded = True
        if pilot.grounded:
            pilot.fall_speed = 0.0
    if in_hazard(world, pilot.feet):
        pilot.hazard = True
    return pilot
