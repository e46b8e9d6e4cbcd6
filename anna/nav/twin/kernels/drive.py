"""The simulator's main kernel: it moves every pilot (stock character) one step, then casts its rays."""

import math

import warp as wp

from anna.core.system.kernels import HOT_KERNELS
from anna.nav.pilot import FALL_SPEED, FORWARD, GROUNDED, HAZARD, JUMP, RAYS, RIGHT, TURN, YAW, X, Y, Z
from anna.nav.twin.kernels.motion import tick
from anna.nav.twin.kernels.queries import UP
from anna.nav.twin.kernels.sight import free_share
from anna.nav.twin.kernels.solids import SIDE, SPACE, World, cast_platforms, top_at
from anna.nav.twin.kernels.solids_2d import look_2d
from anna.nav.twin.kernels.state import Pilot, standing

wp.set_module_options(HOT_KERNELS)

SKIP = wp.constant(-1)


@wp.func
def _turned(local: wp.vec3, sin: float, cos: float) -> wp.vec3:
    return wp.vec3(local[0] * cos + local[2] * sin, local[1], local[2] * cos - local[0] * sin)


@wp.func
def _clock_for(yaw: float) -> int:
    """Derive the platforms' starting tick from the starting yaw, which is already random."""
    return int(wp.abs(yaw) * 10_000.0) % 65_536 * 7919 % 1_000_003


@wp.func
def _facing(world: wp.ref[World], yaw: float) -> float:
    """The yaw that a 2D pilot takes when it is to face `yaw`."""
    if world.view == SIDE:
        return wp.where(wp.sin(yaw) > 0.0, 0.5 * math.pi, -0.5 * math.pi)
    return wp.atan2(wp.sin(yaw), wp.cos(yaw))


@wp.func
def _look(world: wp.ref[World], clock: int, eye: wp.vec3, span: wp.vec3) -> float:
    if world.view != SPACE:
        return look_2d(world, clock, eye, span)
    free = free_share(world.solids, world.boxes, eye, span)
    if world.platforms > 0:
        reach = wp.length(span)
        free -= cast_platforms(world, clock, eye, span / reach, free * reach).depth / reach
    return free


@wp.func
def _is_crushed(world: wp.ref[World], pilot: Pilot) -> bool:
    """A platform has come down to half the pilot's height. Godot would press the pilot through the floor."""
    if world.view != SPACE or not pilot.grounded:
        return False
    knees = pilot.feet + UP * world.step_height
    above = cast_platforms(world, pilot.clock, knees, UP, 0.5 * world.height - world.step_height)
    return above.depth > 0.0 and above.carrier != pilot.carrier


@wp.func
def play(
    world: wp.ref[World],
    rays: wp.array[wp.vec4],
    before: Pilot,
    ticks: int,
    control: wp.vec4,
    senses: wp.array[float],
) -> Pilot:
    """Simulate a pilot for `ticks` ticks and write its `senses`. 0 resets it to the pose in `senses`."""
    yaw = senses[YAW]
    pilot = before
    if ticks == 0:
        pilot = standing(world, wp.vec3(senses[X], senses[Y], senses[Z]), _clock_for(yaw))
    pilot.hazard = False
    local = wp.vec3(control[RIGHT], 0.0, -control[FORWARD])
    turn = control[TURN] * world.dt
    if world.view != SPACE:
        yaw = _facing(world, wp.where(ticks == 0, yaw, control[TURN]))
        turn = 0.0
        local[0] = wp.where(world.view == SIDE, 0.0, local[0])
    sin = wp.sin(yaw)
    cos = wp.cos(yaw)
    for _ in range(ticks):
        if turn != 0.0:
            yaw += turn
            sin = wp.sin(yaw)
            cos = wp.cos(yaw)
        pilot = tick(world, pilot, _turned(local, sin, cos), control[JUMP] > 0.0)
        if _is_crushed(world, pilot):
            pilot.hazard = True

    senses[X] = pilot.feet[0]
    senses[Y] = pilot.feet[1]
    senses[Z] = pilot.feet[2]
    senses[YAW] = yaw
    senses[FALL_SPEED] = pilot.fall_speed
    senses[GROUNDED] = wp.where(pilot.grounded, 1.0, float(-pilot.air_jumps))
    senses[HAZARD] = wp.where(pilot.hazard, 1.0, 0.0)
    for k in range(rays.shape[0]):
        ray = rays[k]
        span = _turned(wp.vec3(ray[1], ray[2], ray[3]), sin, cos)
        senses[RAYS + k] = _look(world, pilot.clock, pilot.feet + UP * ray[0], span)
    for number in range(world.platforms):
        top = top_at(world, number, pilot.clock)
        for k in range(3):
            senses[RAYS + rays.shape[0] + 3 * number + k] = top[k]
    return pilot


@wp.kernel
def drive(
    world: World,
    rays: wp.array[wp.vec4],
    pilots: wp.array[Pilot],
    ticks: wp.array[wp.int32],
    controls: wp.array[wp.vec4],
    senses: wp.array2d[wp.float32],
) -> None:
    i = wp.tid()
    if ticks[i] != SKIP:
        pilots[i] = play(world, rays, pilots[i], ticks[i], controls[i], senses[i])
