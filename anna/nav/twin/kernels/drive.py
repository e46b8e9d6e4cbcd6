"""The simulator's main kernel: it moves every pilot (stock character) one step, then casts its rays."""

import warp as wp

from anna.nav.pilot import FALL_SPEED, FORWARD, GROUNDED, HAZARD, JUMP, RAYS, RIGHT, TURN, YAW, X, Y, Z
from anna.nav.twin.kernels.motion import Pilot, standing, tick
from anna.nav.twin.kernels.queries import UP
from anna.nav.twin.kernels.sight import free_share
from anna.nav.twin.kernels.solids import World, cast_platforms, top_at

wp.set_module_options({"enable_backward": False, "max_unroll": 0})

SKIP = wp.constant(-1)


@wp.func
def _turned(local: wp.vec3, sin: float, cos: float) -> wp.vec3:
    return wp.vec3(local[0] * cos + local[2] * sin, local[1], local[2] * cos - local[0] * sin)


@wp.func
def _clock_for(yaw: float) -> int:
    """Derive the platforms' starting tick from the starting yaw, which is already random."""
    return int(wp.abs(yaw) * 10_000.0) % 65_536 * 7919 % 1_000_003


@wp.kernel
def drive(
    world: World,
    rays: wp.array[wp.vec4],
    pilots: wp.array[Pilot],
    ticks: wp.array[wp.int32],
    controls: wp.array2d[wp.float32],
    senses: wp.array2d[wp.float32],
) -> None:
    """Simulate character i for `ticks[i]` ticks and write `senses`. 0 resets it to the pose in `senses`."""
    i = wp.tid()
    if ticks[i] == SKIP:
        return
    yaw = senses[i, YAW]
    pilot = pilots[i]
    if ticks[i] == 0:
        pilot = standing(world, wp.vec3(senses[i, X], senses[i, Y], senses[i, Z]), _clock_for(yaw))
    pilot.hazard = False
    local = wp.vec3(controls[i, RIGHT], 0.0, -controls[i, FORWARD])
    for _ in range(ticks[i]):
        yaw += controls[i, TURN] * world.dt
        pilot = tick(world, pilot, _turned(local, wp.sin(yaw), wp.cos(yaw)), controls[i, JUMP] > 0.0)
    pilots[i] = pilot

    senses[i, X] = pilot.feet[0]
    senses[i, Y] = pilot.feet[1]
    senses[i, Z] = pilot.feet[2]
    senses[i, YAW] = yaw
    senses[i, FALL_SPEED] = pilot.fall_speed
    senses[i, GROUNDED] = wp.where(pilot.grounded, 1.0, float(-pilot.air_jumps))
    senses[i, HAZARD] = wp.where(pilot.hazard, 1.0, 0.0)
    sin = wp.sin(yaw)
    cos = wp.cos(yaw)
    for k in range(rays.shape[0]):
        ray = rays[k]
        eye = pilot.feet + UP * ray[0]
        span = _turned(wp.vec3(ray[1], ray[2], ray[3]), sin, cos)
        free = free_share(world.solids, world.boxes, eye, span)
        if world.platforms > 0:
            reach = wp.length(span)
            free -= cast_platforms(world, pilot.clock, eye, span / reach, free * reach).depth / reach
        senses[i, RAYS + k] = free
    for number in range(world.platforms):
        top = top_at(world, number, pilot.clock)
        for k in range(3):
            senses[i, RAYS + rays.shape[0] + 3 * number + k] = top[k]
