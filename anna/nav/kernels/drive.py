"""The twin's kernel: one decision of every pilot, then its rays."""

import warp as wp

from anna.nav.kernels.motion import Pilot, World, tick
from anna.nav.kernels.queries import UP
from anna.nav.kernels.sight import Boxes, free_share
from anna.nav.pilot import FALL_SPEED, FORWARD, GROUNDED, HAZARD, JUMP, RAYS, RIGHT, TURN, YAW, X, Y, Z

wp.set_module_options({"enable_backward": False, "max_unroll": 0})


@wp.func
def _turned(local: wp.vec3, sin: float, cos: float) -> wp.vec3:
    return wp.vec3(local[0] * cos + local[2] * sin, local[1], local[2] * cos - local[0] * sin)


@wp.kernel
def drive(
    world: World,
    boxes: Boxes,
    rays: wp.array[wp.vec4],
    ticks: wp.array[wp.int32],
    controls: wp.array2d[wp.float32],
    senses: wp.array2d[wp.float32],
) -> None:
    """`senses` is the pilots' whole state. Row i plays `ticks[i]` ticks, and is skipped if that is -1."""
    i = wp.tid()
    if ticks[i] < 0:
        return
    pilot = Pilot()
    pilot.feet = wp.vec3(senses[i, X], senses[i, Y], senses[i, Z])
    pilot.fall_speed = senses[i, FALL_SPEED]
    pilot.grounded = senses[i, GROUNDED] > 0.0
    yaw = senses[i, YAW]
    local = wp.vec3(controls[i, RIGHT], 0.0, -controls[i, FORWARD])
    for _ in range(ticks[i]):
        yaw += controls[i, TURN] * world.dt
        pilot = tick(world, pilot, _turned(local, wp.sin(yaw), wp.cos(yaw)), controls[i, JUMP] > 0.0)

    senses[i, X] = pilot.feet[0]
    senses[i, Y] = pilot.feet[1]
    senses[i, Z] = pilot.feet[2]
    senses[i, YAW] = yaw
    senses[i, FALL_SPEED] = pilot.fall_speed
    senses[i, GROUNDED] = wp.where(pilot.grounded, 1.0, 0.0)
    senses[i, HAZARD] = wp.where(pilot.hazard, 1.0, 0.0)
    sin = wp.sin(yaw)
    cos = wp.cos(yaw)
    for k in range(rays.shape[0]):
        ray = rays[k]
        span = _turned(wp.vec3(ray[1], ray[2], ray[3]), sin, cos)
        senses[i, RAYS + k] = free_share(world.solids, boxes, pilot.feet + UP * ray[0], span)
