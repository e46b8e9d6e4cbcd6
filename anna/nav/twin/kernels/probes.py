"""Ray-cast kernels with which the playtest inspects the geometry around and under a floor."""

import math

import warp as wp

from anna.nav.twin.kernels.motion import in_hazard
from anna.nav.twin.kernels.queries import UP, cast, touch
from anna.nav.twin.kernels.solids import World

wp.set_module_options({"enable_backward": False, "max_unroll": 0})

NOTHING = wp.constant(math.inf)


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
    reach = 1000.0
    solid = cast(world.solids, start, -UP, reach).depth
    found = wp.vec2(wp.where(solid > 0.0, wp.max(0.0, reach - solid - above), NOTHING), NOTHING)
    if touch(world.solids, feet[i], world.step_height, world.height, world.radius).depth > 0.0:
        found[0] = 0.0
    if world.has_hazards:
        hazard = wp.mesh_query_ray(world.hazards.mesh, start, -UP, reach)
        if hazard.result:
            found[1] = wp.max(0.0, hazard.t - above)
        if in_hazard(world, feet[i]):
            found[1] = 0.0
    depths[i] = found
