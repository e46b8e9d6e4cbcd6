"""Kernels that find where the pilot (anna's stock character) can stand and go, by simulating it."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# ruff: noqa: RUF046, UP018

import math

import warp as wp

from anna.nav.twin.kernels.motion import (
    MARGIN,
    carried,
    find_ground,
    flat,
    in_hazard,
    push_from_walls,
    set_off,
    tick,
)
from anna.nav.twin.kernels.outlines import is_enclosed, overlap
from anna.nav.twin.kernels.queries import UP, cast, inside_solid
from anna.nav.twin.kernels.solids import NO_PLATFORMS, SPACE, Room, World, top_at, touch_solids, trigger_at
from anna.nav.twin.kernels.solids_2d import box_at, push_out
from anna.nav.twin.kernels.state import Pilot, standing

wp.set_module_options({"enable_backward": False, "max_unroll": 0})

# How a hop leaves the floor.
WALK_OFF, JUMP_AT_ONCE, JUMP_AT_EDGE, RISE_FIRST = range(4)

_MOST_FACES = wp.constant(512)  # the most faces examined in one grid cell
_LONGEST_RUN_UP = wp.constant(16)  # in radii
_FLIGHT_SECONDS = wp.constant(10.0)
_APPROACH_SECONDS = wp.constant(3.0)


@wp.kernel
def find_floors(
    world: World,
    tops: wp.array[wp.vec3],
    floors: wp.array2d[wp.vec3],
    counts: wp.array[wp.int32],
    cell: float,
    bottom: float,
) -> None:
    """Cast down from each point of `tops`, and write the places to stand into `floors`, highest first."""
    i = wp.tid()
    start = tops[i]
    count = int(0)
    for _ in range(_MOST_FACES):
        hit = wp.mesh_query_ray(world.solids.mesh, start, -UP, start[1] - bottom)
        if not hit.result or count == floors.shape[1]:
            break
        centre = start - UP * hit.t
        start = centre - UP * 0.02
        if wp.abs(hit.normal[1]) < world.min_floor_normal:
            continue
        # Stepping aside within the cell finds doors that are barely wider than the pilot.
        pushed = push_from_walls(world, NO_PLATFORMS, Room(), centre, 0.5 * cell)
        feet = wp.vec3(pushed[0], pushed[1], pushed[2])
        aside = wp.max(wp.abs(feet - centre))
        ground = find_ground(world, NO_PLATFORMS, feet, 0.5 * cell)
        if pushed[3] > 2.0 * MARGIN or aside > 0.5 * cell or ground.depth == 0.0:
            continue
        feet = wp.vec3(feet[0], feet[1] - 0.5 * cell + ground.depth, feet[2])
        if in_hazard(world, feet) or inside_solid(world.solids, feet + UP * (0.5 * world.height)):
            continue
        if trigger_at(world, feet) == 0:
            floors[i, count] = feet
            count += 1
        start = centre - UP * world.height
    counts[i] = count


@wp.kernel
def try_spots(world: World, spots: wp.array[wp.vec3], fits: wp.array[wp.bool], cell: float) -> None:
    """In 2D, move each spot aside within its cell to where the pilot can stand, if there is such a place."""
    i = wp.tid()
    pushed = push_out(world, NO_PLATFORMS, spots[i])
    feet = wp.vec3(pushed[0], pushed[1], pushed[2])
    fits[i] = False
    if pushed[3] > 0.0 or wp.max(wp.abs(feet - spots[i])) > 0.5 * cell:
        return
    pilot = tick(world, standing(world, feet, NO_PLATFORMS), wp.vec3(), False)
    middle = box_at(world, pilot.feet).middle
    if pilot.grounded and not (pilot.hazard or is_enclosed(world.outlines, middle)):
        spots[i] = pilot.feet
        fits[i] = not (world.has_hazards and is_enclosed(world.hazard_outlines, middle))


@wp.func
def _leaves_a_mesh(world: wp.ref[World], start: wp.vec3, way: wp.vec3) -> bool:
    """Whether `start` is inside a mesh: a ray along `way` meets more back faces than front faces."""
    at = start
    entered = int(0)
    for _ in range(8):
        hit = wp.mesh_query_ray(world.solids.mesh, at, way, 200.0)
        if not hit.result or entered < 0:
            break
        entered += wp.where(wp.dot(hit.normal, way) < 0.0, 1, -1)
        at += way * (hit.t + 1.0e-3)
    return entered < 0


@wp.kernel
def find_insides(world: World, feet: wp.array[wp.vec3], is_inside: wp.array[wp.bool]) -> None:
    """Write whether each position is inside a mesh, such as a tree trunk, even if some faces are flipped."""
    i = wp.tid()
    middle = feet[i] + UP * (0.5 * world.height)
    backs = int(0)
    for side in range(4):
        angle = 0.3 + 0.5 * math.pi * float(side)
        backs += wp.where(_leaves_a_mesh(world, middle, wp.vec3(wp.cos(angle), 0.0, wp.sin(angle))), 1, 0)
        if side == 0 and backs == 0 and not _leaves_a_mesh(world, middle, UP):
            break
    is_inside[i] = backs == 4 or (backs > 0 and _leaves_a_mesh(world, middle, UP))


@wp.kernel
def try_walks(
    world: World, starts: wp.array[wp.vec3], ends: wp.array[wp.vec3], arrived: wp.array[wp.bool], speed: float
) -> None:
    i = wp.tid()
    pilot = standing(world, starts[i], NO_PLATFORMS)
    stride = 0.5 * world.radius
    way = wp.normalize(flat(ends[i] - starts[i]))
    arrived[i] = False
    for _ in range(int(wp.length(ends[i] - starts[i]) / stride) + 3):
        ahead = flat(ends[i] - pilot.feet)
        if wp.length(ahead) < 0.01 or not pilot.grounded:
            break
        drift = carried(world, pilot) / world.dt
        if wp.dot(drift, way) <= 0.1 * speed and wp.length(drift) > 0.9 * speed:
            return  # a conveyor that it cannot outrun
        pilot.carrier = 0
        pilot.velocity = wp.normalize(ahead) * (wp.min(stride, wp.length(ahead)) / world.dt)
        pilot = tick(world, pilot, pilot.velocity, False)
    arrived[i] = pilot.grounded and not pilot.hazard and wp.length(ends[i] - pilot.feet) < stride


@wp.func
def _is_blocked(world: wp.ref[World], feet: wp.vec3) -> bool:
    if world.view == SPACE:
        return touch_solids(world, NO_PLATFORMS, Room(), feet).depth > 2.0 * MARGIN
    return overlap(world.outlines, box_at(world, feet)).amount > 0.0


@wp.kernel
def find_blocked(world: World, feet: wp.array[wp.vec3], is_blocked: wp.array[wp.bool]) -> None:
    """Write whether scenery or a hazard is in the way of a pilot at each place."""
    i = wp.tid()
    is_blocked[i] = _is_blocked(world, feet[i] + UP * world.step_height) or in_hazard(world, feet[i])


@wp.func
def _run_up(world: wp.ref[World], feet: wp.vec3, way: wp.vec3, speed: float) -> float:
    """Return the take-off speed at `feet`, after accelerating over whatever floor lies behind it."""
    gained = world.acceleration * world.dt
    behind = feet
    for _ in range(_LONGEST_RUN_UP):
        if gained >= speed:
            break
        behind -= way * world.radius
        ground = find_ground(world, NO_PLATFORMS, behind, world.radius)
        behind += UP * (ground.depth - world.radius)
        if ground.depth == 0.0 or _is_blocked(world, behind):
            break
        gained = wp.sqrt(gained * gained + 2.0 * world.acceleration * world.radius)
    return wp.min(gained, speed)


@wp.struct
class Leap:
    velocity: wp.vec3
    delay: float  # the seconds before the pilot steers
    seconds: float  # for which the pilot keeps steering forward, unless it lands
    pace: float  # the share of the run-up's speed that the pilot takes off with
    jumps: int  # 0 for a drop, 1 for a jump, and more with air jumps
    bottom: float


@wp.kernel
def try_leaps(
    world: World,
    starts: wp.array[wp.vec3],
    landings: wp.array[wp.vec3],
    ticks: wp.array[wp.int32],
    leap: Leap,
) -> None:
    """Simulate a drop or jump in a fixed direction from each start, and write where and when it lands."""
    i = wp.tid()
    ticks[i] = 0
    way = wp.normalize(leap.velocity)
    rise = wp.where(leap.jumps > 0, world.jump_speed * world.jump_speed, 0.0)
    rise += float(wp.max(leap.jumps - 1, 0)) * world.air_jump_speed * world.air_jump_speed
    summit = starts[i] + UP * (world.step_height + 0.5 * rise / world.gravity + 0.05)
    if world.view == SPACE:  # noqa: SIM102 - Warp would evaluate both
        if cast(world.solids, summit, way, 2.0 * world.radius).depth > 0.0:
            return  # a wall too high to top, which is what most edges of a floor are
    pilot = standing(world, starts[i], NO_PLATFORMS)
    pilot.velocity = way * leap.pace * _run_up(world, starts[i], way, wp.length(leap.velocity))
    flown = bool(False)
    for k in range(int(_FLIGHT_SECONDS / world.dt)):
        seconds = float(k) * world.dt - leap.delay
        pushing = seconds >= 0.0 and seconds < leap.seconds
        jump = wp.where(k == 0, leap.jumps > 0, (leap.jumps > 1 and flown) or pilot.fall_speed < 0.0)
        pilot = tick(world, pilot, wp.where(pushing, leap.velocity, wp.vec3()), jump)
        if pilot.hazard or pilot.set_off != 0 or pilot.feet[1] < leap.bottom:
            return
        if pilot.grounded and (flown or not pushing):
            ticks[i] = wp.where(flown, k + 1, 0)
            break
        flown = flown or not pilot.grounded
    landings[i] = pilot.feet


@wp.struct
class Hop:
    """A jump or drop steered to a point or a platform. Platforms and triggers are numbered from 1."""

    start: wp.vec3
    clock: int
    platform: int  # the platform that the hop starts on
    trigger: int  # the trigger that launches the hop
    aim: wp.vec3
    aimed_platform: int  # in place of `aim`
    style: int


@wp.struct
class Landing:
    feet: wp.vec3
    is_safe: bool  # it stands on the floor or on `platform`, or has set off `trigger`
    platform: int
    trigger: int
    ticks: int
    miss: float  # the least horizontal distance to the aim while the body was at its height


@wp.func
def _wants_to_jump(world: wp.ref[World], pilot: Pilot, style: int, way: wp.vec3, is_held_up: bool) -> bool:
    if style != JUMP_AT_EDGE:
        return style != WALK_OFF
    ahead = pilot.feet + way * wp.max(2.0 * wp.length(pilot.velocity) * world.dt, 0.05)
    return is_held_up or find_ground(world, pilot.clock, ahead, world.step_height + 0.05).depth == 0.0


@wp.func
def _begin(world: wp.ref[World], hop: Hop, speed: float) -> Pilot:
    pilot = standing(world, hop.start, hop.clock)
    pilot.carrier = hop.platform
    if hop.trigger != 0:
        return set_off(world, pilot, hop.trigger)
    if hop.platform == 0 and hop.style != RISE_FIRST:
        way = flat(hop.aim - hop.start)
        # The pilot starts slowly enough to still land on its aim.
        most = wp.min(speed, wp.length(way) * world.gravity / wp.max(world.jump_speed, 1.0))
        pilot.velocity = wp.normalize(way) * _run_up(world, hop.start, wp.normalize(way), most)
    return pilot


@wp.kernel
def try_hops(
    world: World, hops: wp.array[Hop], landings: wp.array[Landing], speed: float, bottom: float
) -> None:
    i = wp.tid()
    hop = hops[i]
    pilot = _begin(world, hop, speed)
    landing = Landing()
    landing.miss = math.inf
    flown = hop.trigger != 0
    is_held_up = bool(False)
    for k in range(int(_FLIGHT_SECONDS / world.dt)):
        aim = hop.aim
        if hop.aimed_platform != 0:
            aim = top_at(world, hop.aimed_platform - 1, pilot.clock)
        way = wp.normalize(flat(aim - pilot.feet))
        left = wp.length(flat(aim - pilot.feet))
        if wp.abs(aim[1] - pilot.feet[1]) <= world.height:
            landing.miss = wp.min(landing.miss, left)
        brakes = wp.where(pilot.grounded, world.acceleration, world.air_acceleration)
        wish = way * wp.min(speed, wp.min(wp.sqrt(1.6 * brakes * left), left / world.dt))
        if hop.style == RISE_FIRST and pilot.feet[1] < aim[1]:  # so as not to hit a ledge from below
            wish = wp.vec3()
        # An air jump is saved until the pilot sinks to the aim's height, which gives the longest flight.
        jump = hop.style != WALK_OFF and pilot.feet[1] < aim[1] + 0.2 * wp.min(left, 1.0)
        jump = jump or pilot.fall_speed < 0.0  # held, for its full height
        if pilot.grounded:
            jump = _wants_to_jump(world, pilot, hop.style, way, is_held_up)
        before = pilot.feet + carried(world, pilot)
        pilot = tick(world, pilot, wish, jump)
        is_held_up = wp.dot(pilot.feet - before, way) < 0.3 * wp.dot(pilot.velocity, way) * world.dt
        if pilot.hazard or pilot.feet[1] < bottom:
            break
        landing.platform = wp.where(pilot.carrier <= world.platforms, pilot.carrier, 0)
        landing.ticks = k + 1
        is_down = pilot.grounded and pilot.trigger == 0  # the floor within a trigger has no nodes
        if pilot.set_off != 0 or (is_down and (flown or landing.platform != hop.platform)):
            landing.is_safe = True
            break
        if pilot.grounded and (
            (is_held_up and hop.style == WALK_OFF) or float(k) * world.dt > _APPROACH_SECONDS
        ):
            break
        flown = flown or (not pilot.grounded and pilot.fall_speed != 0.0)
    landing.feet = pilot.feet
    landing.trigger = pilot.set_off
    landings[i] = landing
