"""A level as the kernels see it: its scenery, and its platforms where they are at a given tick."""

# Warp treats a bare literal as a constant, so a variable starts as float(0.0).
# ruff: noqa: RUF046, UP018

import warp as wp

from anna.nav.twin.kernels.outlines import Outlines
from anna.nav.twin.kernels.queries import UP, Contact, Triangles, cast, touch, touch_capsule
from anna.nav.twin.kernels.sight import Boxes

NO_PLATFORMS = wp.constant(-1)  # a clock value at which platforms are ignored
VIEWS = ("3d", "side", "top-down")
SPACE, SIDE, TOP_DOWN = range(3)  # `World.view`


@wp.struct
class Carrier:
    """A platform or a conveyor."""

    first: int  # the index of its first pose in `World.poses`
    ticks: int  # 0 for a conveyor
    low: wp.vec3  # `low` and `high` bound the space that a platform sweeps
    high: wp.vec3
    parking: wp.vec3  # the offset from its baked position to its position in `World.decks`
    top: wp.vec3  # `top`, `rise` and `radius` are as in `Platform`
    rise: float
    radius: float
    drift: wp.vec3  # a conveyor's velocity at `top`
    spin: wp.vec3
    first_edge: int  # a 2D platform's range in `World.deck_outlines`
    end_edge: int


@wp.struct
class Volume:
    low: wp.vec3
    high: wp.vec3
    first: int  # the index of its first plane in `World.planes`
    count: int
    teleports: bool
    vector: wp.vec3


@wp.struct
class World:
    view: int
    outlines: Outlines  # in 2D, these three take the place of `solids`, `hazards` and `decks`
    hazard_outlines: Outlines
    deck_outlines: Outlines
    solids: Triangles
    boxes: Boxes  # the solids, sorted into a voxel grid
    hazards: Triangles
    has_hazards: bool
    hazard_low: wp.vec3
    hazard_high: wp.vec3
    decks: Triangles  # all platforms' triangles, moved so far apart that no query meets two platforms
    platforms: int  # the number of platforms, which come first in `carriers`
    carriers: wp.array[Carrier]
    poses: wp.array[wp.transform]
    triggers: wp.array[Volume]
    planes: wp.array[wp.vec4]
    dt: float
    radius: float
    height: float
    step_height: float
    min_floor_normal: float
    gravity: float
    jump_speed: float
    max_fall_speed: float
    acceleration: float
    air_acceleration: float
    air_jumps: int
    air_jump_speed: float
    jump_cut: float


@wp.struct
class Room:
    """An empty box in which the character's feet can move without a collision test against scenery."""

    middle: wp.vec3
    half: wp.vec3


@wp.func
def has_room(room: Room, feet: wp.vec3) -> bool:
    return wp.min(room.half - wp.abs(feet - room.middle)) > 0.0


@wp.func
def find_room(world: wp.ref[World], feet: wp.vec3, half: wp.vec3) -> Room:
    """Return a `Room` of half-size `half` around the feet, or an empty `Room` if scenery is too near."""
    room = Room()
    low = feet + wp.vec3(-world.radius, world.step_height, -world.radius) - half
    query = wp.mesh_query_aabb(
        world.solids.mesh, low, feet + wp.vec3(world.radius, world.height, world.radius) + half
    )
    face = int(0)
    if not wp.mesh_query_next(query, face):
        room.middle = feet
        room.half = half
    return room


@wp.func
def is_within(point: wp.vec3, low: wp.vec3, high: wp.vec3, margin: float) -> bool:
    return wp.min(wp.min(point - low, high - point)) >= -margin


@wp.func
def pose_at(world: wp.ref[World], number: int, clock: int) -> wp.transform:
    return world.poses[world.carriers[number].first + clock % world.carriers[number].ticks]


@wp.func
def top_at(world: wp.ref[World], number: int, clock: int) -> wp.vec3:
    top = wp.transform_point(pose_at(world, number, clock), world.carriers[number].top)
    return top + UP * world.carriers[number].rise


@wp.func
def is_near(world: wp.ref[World], number: int, clock: int, point: wp.vec3, reach: float) -> bool:
    if not is_within(point, world.carriers[number].low, world.carriers[number].high, reach):
        return False
    return wp.length(top_at(world, number, clock) - point) < world.carriers[number].radius + reach


@wp.func
def touch_solids(world: wp.ref[World], clock: int, room: Room, feet: wp.vec3) -> Contact:
    deepest = Contact()
    if not has_room(room, feet):
        deepest = touch(world.solids, feet, world.step_height, world.height, world.radius)
    for number in range(wp.where(clock == NO_PLATFORMS, 0, world.platforms)):
        if is_near(world, number, clock, feet + UP * (0.5 * world.height), 0.5 * world.height):
            pose = pose_at(world, number, clock)
            back = wp.transform_inverse(pose)
            sole = wp.transform_point(back, feet) + world.carriers[number].parking
            up = wp.vec3(wp.transform_vector(back, UP))
            low = sole + up * (world.step_height + world.radius)
            contact = touch_capsule(world.decks, low, sole + up * (world.height - world.radius), world.radius)
            if contact.depth > deepest.depth:
                deepest = contact
                deepest.normal = wp.transform_vector(pose, contact.normal)
    return deepest


@wp.func
def cast_platforms(
    world: wp.ref[World], clock: int, start: wp.vec3, direction: wp.vec3, reach: float
) -> Contact:
    nearest = Contact()
    for number in range(wp.where(clock == NO_PLATFORMS, 0, world.platforms)):
        along = wp.clamp(wp.dot(top_at(world, number, clock) - start, direction), 0.0, reach)
        if is_near(world, number, clock, start + direction * along, 0.0):
            pose = pose_at(world, number, clock)
            back = wp.transform_inverse(pose)
            parked = wp.transform_point(back, start) + world.carriers[number].parking
            hit = cast(world.decks, parked, wp.transform_vector(back, direction), reach)
            if hit.depth > nearest.depth:
                nearest = hit
                nearest.normal = wp.transform_vector(pose, hit.normal)
    return nearest


@wp.func
def trigger_at(world: wp.ref[World], feet: wp.vec3) -> int:
    """Return the number, from 1, of the first trigger that the pilot touches, or 0 for none."""
    low = feet + UP * world.radius
    high = feet + UP * (world.height - world.radius)
    for number in range(world.triggers.shape[0]):
        volume = world.triggers[number]
        if is_within(feet, volume.low - UP * (world.height - world.radius), volume.high, world.radius):
            gap = float(0.0)
            for index in range(volume.first, volume.first + volume.count):
                plane = world.planes[index]
                normal = wp.vec3(plane[0], plane[1], plane[2])
                gap = wp.max(gap, wp.min(wp.dot(normal, low), wp.dot(normal, high)) + plane[3])
            if gap <= world.radius:
                return number + 1
    return 0
