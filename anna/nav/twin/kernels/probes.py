"""Ray-cast kernels with which the playtest inspects the geometry around and under a floor."""

import math

import warp as wp

from anna.nav.twin.kernels.motion import in_hazard
from anna.nav.twin.kernels.outlines import free_share_2d, is_enclosed, overlap
from anna.nav.twin.kernels.queries import UP, cast, touch
from anna.nav.twin.kernels.solids import TOP_DOWN, World
from anna.nav.twin.kernels.solids_2d import box_at, in_plane

wp.set_module_options({"enable_backward": False, "max_unroll": 0})

NOTHING = wp.constant(math.inf)
_REACH = wp.constant(1000.0)


@wp.kernel
def look(
    world: World, starts: wp.array[wp.vec3], spans: wp.array[wp.vec3], facings: wp.array[wp.int32]
) -> None:
    """Cast rays. Write 1 where a ray first hits the front of a face, -1 for a back, and 0 for no hit."""
    i = wp.tid()
    hit = wp.mesh_query_ray(world.solids.mesh, starts[i], wp.normalize(spans[i]), wp.length(spans[i]))
    facings[i] = 0
    if hit.result:
        facings[i] = wp.where(wp.dot(hit.normal, spans[i]) < 0.0, 1, -1)


@wp.kernel
def sound(world: World, feet: wp.array[wp.vec3], depths: wp.array[wp.vec2]) -> None:
    """Write the distance down from `feet` to a solid and to a hazard: 0 if touching, infinite if none."""
    i = wp.tid()
    above = world.step_height + world.radius
    start = feet[i] + UP * above
    solid = cast(world.solids, start, -UP, _REACH).depth
    found = wp.vec2(wp.where(solid > 0.0, wp.max(0.0, _REACH - solid - above), NOTHING), NOTHING)
    if touch(world.solids, feet[i], world.step_height, world.height, world.radius).depth > 0.0:
        found[0] = 0.0
    if world.has_hazards:
        hazard = wp.mesh_query_ray(world.hazards.mesh, start, -UP, _REACH)
        if hazard.result:
            found[1] = wp.max(0.0, hazard.t - above)
        if in_hazard(world, feet[i]):
            found[1] = 0.0
    depths[i] = found


@wp.kernel
def look_in_2d(
    world: World, starts: wp.array[wp.vec3], spans: wp.array[wp.vec3], facings: wp.array[wp.int32]
) -> None:
    i = wp.tid()
    start = in_plane(world, starts[i])
    facings[i] = wp.where(free_share_2d(world.outlines, start, in_plane(world, spans[i])) < 1.0, 1, 0)
    if is_enclosed(world.outlines, start):
        facings[i] = -1


@wp.kernel
def sound_in_2d(world: World, feet: wp.array[wp.vec3], depths: wp.array[wp.vec2]) -> None:
    i = wp.tid()
    found = wp.vec2(0.0, NOTHING)
    if world.view != TOP_DOWN:
        box = box_at(world, feet[i])
        down = wp.vec2(0.0, -_REACH)
        solid = free_share_2d(world.outlines, box.middle, down)
        hazard = free_share_2d(world.hazard_outlines, box.middle, down)
        found[0] = wp.where(solid < 1.0, wp.max(solid * _REACH - box.half[1], 0.0), NOTHING)
        found[1] = wp.where(hazard < 1.0, wp.max(hazard * _REACH - box.half[1], 0.0), NOTHING)
        if overlap(world.outlines, box).amount > 0.0:
            found[0] = 0.0
    if in_hazard(world, feet[i]):
        found[1] = 0.0
    depths[i] = found
