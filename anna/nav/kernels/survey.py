"""Kernels that find where the pilot can stand and go, by moving the pilot itself."""

# Warp takes a bare literal for a constant, so a variable starts as float(0.0).
# ruff: noqa: RUF046, UP018

import warp as wp

from anna.nav.kernels.motion import MARGIN, World, find_ground, in_hazard, push_from_walls, standing, tick
from anna.nav.kernels.queries import UP, cast, inside_solid

wp.set_module_options({"enable_backward": False, "max_unroll": 0})


@wp.kernel
def find_floors(
    world: World,
    tops: wp.array[wp.vec3],
    cell: float,
    floors: wp.array2d[wp.vec3],
    counts: wp.array[wp.int32],
) -> None:
    """Each place to stand below a column's top, highest first."""
    i = wp.tid()
    start = tops[i]
    count = int(0)
    while count < floors.shape[1]:
        hit = wp.mesh_query_ray(world.solids.mesh, start, -UP, 1.0e6)
        if not hit.result:
            break
        centre = start - UP * hit.t
        start = centre - UP * 0.02
        if wp.abs(hit.normal[1]) < world.min_floor_normal:
            continue
        # Stepping aside within the cell finds doors that are barely wider than the pilot.
        pushed = push_from_walls(world, centre, 0.5 * cell)
        feet = wp.vec3(pushed[0], pushed[1], pushed[2])
        aside = wp.max(wp.abs(feet - centre))
        ground = find_ground(world, feet, 0.5 * cell)
        if pushed[3] > 2.0 * MARGIN or aside > 0.5 * cell or ground[0] == 0.0:
            continue
        feet = wp.vec3(feet[0], ground[1], feet[2])
        if in_hazard(world, feet) or inside_solid(world.solids, feet + UP * (0.5 * world.height)):
            continue
        floors[i, count] = feet
        count += 1
        start = centre - UP * world.height
    counts[i] = count


@wp.kernel
def try_walks(
    world: World, starts: wp.array[wp.vec3], ends: wp.array[wp.vec3], arrived: wp.array[wp.bool]
) -> None:
    i = wp.tid()
    pilot = standing(starts[i])
    stride = 0.5 * world.radius
    for _ in range(int(wp.length(ends[i] - starts[i]) / stride) + 3):
        ahead = ends[i] - pilot.feet
        ahead = wp.vec3(ahead[0], 0.0, ahead[2])
        if wp.length(ahead) < 0.01 or not pilot.grounded:
            break
        pilot = tick(world, pilot, wp.normalize(ahead) * (wp.min(stride, wp.length(ahead)) / world.dt), False)
    arrived[i] = pilot.grounded and not pilot.hazard and wp.length(ends[i] - pilot.feet) < stride


@wp.kernel
def try_leaps(
    world: World,
    starts: wp.array[wp.vec3],
    velocity: wp.vec3,
    seconds: float,
    jump: bool,
    bottom: float,
    landings: wp.array[wp.vec3],
    landed: wp.array[wp.bool],
) -> None:
    """Run or jump off, push on for `seconds` or until landing, and then drop."""
    i = wp.tid()
    landed[i] = False
    rise = wp.where(jump, 0.5 * world.jump_speed * world.jump_speed / world.gravity, 0.0)
    summit = starts[i] + UP * (world.step_height + rise + 0.05)
    if cast(world.solids, summit, wp.normalize(velocity), 2.0 * world.radius).depth > 0.0:
        return  # a wall too high to top, which is what most edges of a floor are
    pilot = standing(starts[i])
    flown = bool(False)
    for k in range(int(10.0 / world.dt)):
        pushing = float(k) * world.dt < seconds
        pilot = tick(world, pilot, wp.where(pushing, velocity, wp.vec3()), jump and k == 0)
        if pilot.hazard or pilot.feet[1] < bottom or (pilot.grounded and (flown or not pushing)):
            break
        flown = flown or not pilot.grounded
    landings[i] = pilot.feet
    landed[i] = flown and pilot.grounded and not pilot.hazard
