"""The guide finds a pilot on the roadmap, and shows it the route ahead."""

# Warp treats a bare literal as a constant, so a variable starts as int(0). Its stubs index no integer vector.
# mypy: disable-error-code="index"

import math

import warp as wp

from anna.nav.episodes.kernels.floor import NO_NODE, Floor, around, node_at, over_ground
from anna.nav.episodes.kernels.senses import Measures, Row, feet_of, top_of
from anna.nav.pilot import FALL_SPEED, GROUNDED

_LOOK_AHEAD = wp.constant(4)  # points among which the next landing is looked for
_FLUSH = wp.constant(0.1)  # metres of height within which a platform and a floor are level


@wp.struct
class Deck:
    """A platform."""

    first: int  # `first` and `end` are its range in `Atlas.stops`
    end: int
    inner: float  # metres from its middle to its nearest side
    outer: float  # and to its corners
    unevenness: float


@wp.struct
class Pad:
    """A jump pad or a teleporter."""

    place: int
    low: wp.vec3
    high: wp.vec3
    teleports: bool
    vector: wp.vec3


@wp.struct
class Atlas:
    """The arrays of `Directions` and its roadmap. A *place* is the number of one of their points."""

    points: wp.array[wp.vec3]
    is_landing: wp.array[wp.bool]
    weights: wp.array[wp.float32]
    rooms: wp.array[wp.float32]
    platforms: wp.array[wp.int32]
    ends: wp.array[wp.int32]
    nexts: wp.array2d[wp.int32]
    costs: wp.array2d[wp.float32]
    places: wp.array[wp.int32]
    floor_rooms: wp.array[wp.float32]
    decks: wp.array[Deck]
    stops: wp.array[wp.int32]
    pads: wp.array[Pad]


@wp.struct
class Footing:
    place: int
    is_known: bool  # in the air, or off the mapped floor, the place stays as it was
    room: float  # metres of free floor around the pilot
    platform: int  # the one that it is aboard, or 0


@wp.struct
class Ahead:
    """The route before a pilot, in world coordinates. Platforms are where they are now."""

    first: wp.vec3  # the next three points
    second: wp.vec3
    third: wp.vec3
    has_leap: bool
    take_off: wp.vec3  # of the next leap
    landing: wp.vec3
    landing_room: float  # metres of free floor
    landing_drift: wp.vec3  # the velocity of a platform that is the landing
    shortfall: float  # the metres that platforms are from where the leap needs them
    drift: wp.vec3  # the velocity of the platform that the pilot is aboard
    cost: float  # of the rest of the route, in metres; infinite in the air or with no route


@wp.func
def room_at(floor: wp.ref[Floor], atlas: wp.ref[Atlas], point: wp.vec3) -> float:
    """The metres of free floor around a point, or -1 with no floor."""
    node = node_at(floor, point)
    if node == NO_NODE:
        return -1.0
    return atlas.floor_rooms[node]


@wp.func
def _node_under(floor: wp.ref[Floor], feet: wp.vec3) -> int:
    near = around(floor, feet)
    best = int(NO_NODE)
    best_fit = float(-math.inf)
    for k in range(4):
        node = near.nodes[k]
        if node != NO_NODE:
            fit = near.weights[k] - 2.0 * wp.abs(floor.points[node][1] - feet[1])
            best = wp.where(fit > best_fit, node, best)
            best_fit = wp.max(fit, best_fit)
    return best


@wp.func
def _nearest_stop(atlas: wp.ref[Atlas], deck: Deck, top: wp.vec3, otherwise: int) -> int:
    nearest = otherwise
    least = float(math.inf)
    for index in range(deck.first, deck.end):
        gap = wp.length(top - atlas.points[atlas.stops[index]])
        nearest = wp.where(gap < least, atlas.stops[index], nearest)
        least = wp.min(gap, least)
    return nearest


@wp.func
def _has_fired(pad: Pad, body: wp.ref[Measures], senses: Row, before: wp.vec3) -> bool:
    """Whether a pad has just thrown the pilot, or a teleporter has moved it."""
    stride = body.sprint_speed * body.step_seconds
    margin = wp.vec3(body.radius + 2.0 * stride) + wp.vec3(0.0, body.height, 0.0)
    if wp.min(wp.min(before - pad.low + margin, pad.high + margin - before)) <= 0.0:
        return False
    if pad.teleports:
        return wp.length(feet_of(senses) - pad.vector) < 2.0 * stride + 0.5
    lost = pad.vector[1] + senses[FALL_SPEED]
    return lost > -0.1 and lost < body.gravity * body.step_seconds + 0.1


@wp.func
def locate(
    floor: wp.ref[Floor], atlas: wp.ref[Atlas], body: wp.ref[Measures], senses: Row, earlier: Row, place: int
) -> Footing:
    """Find a pilot that was at `place` a step ago, when it sensed `earlier`."""
    footing = Footing()
    footing.place = place
    if senses[GROUNDED] <= 0.0:
        for number in range(atlas.pads.shape[0]):
            if _has_fired(atlas.pads[number], body, senses, feet_of(earlier)):
                footing.place = atlas.pads[number].place
        return footing

    feet = feet_of(senses)
    node = _node_under(floor, feet)
    is_floor_level = False
    if node != NO_NODE:
        footing.is_known = True
        footing.place = atlas.places[node]
        footing.room = atlas.floor_rooms[node]
        is_floor_level = wp.abs(floor.points[node][1] - feet[1]) < _FLUSH
    for platform in range(1, atlas.decks.shape[0] + 1):
        deck = atlas.decks[platform - 1]
        way = top_of(senses, platform) - feet
        reach = wp.where(is_floor_level, deck.inner, deck.outer + body.radius)
        rise = wp.where(is_floor_level, _FLUSH, 0.5 * body.height + deck.unevenness)
        if over_ground(way) < reach and wp.abs(way[1]) < rise:
            footing.is_known = True
            footing.place = _nearest_stop(atlas, deck, top_of(senses, platform), footing.place)
            footing.room = wp.max(deck.inner - over_ground(way), 0.0)
            footing.platform = platform
    return footing


@wp.func
def _where_now(atlas: wp.ref[Atlas], senses: Row, place: int) -> wp.vec3:
    if atlas.platforms[place] > 0:
        return top_of(senses, atlas.platforms[place])
    return atlas.points[place]


@wp.func
def _drift(body: wp.ref[Measures], senses: Row, earlier: Row, platform: int) -> wp.vec3:
    if platform == 0:
        return wp.vec3()
    way = top_of(senses, platform) - top_of(earlier, platform)
    has_snapped_back = wp.max(wp.abs(way)) >= body.height
    return wp.where(has_snapped_back, wp.vec3(), way / body.step_seconds)


@wp.func
def look_ahead(
    atlas: wp.ref[Atlas], body: wp.ref[Measures], senses: Row, earlier: Row, goal: int, footing: Footing
) -> Ahead:
    first = atlas.nexts[goal, footing.place]
    second = atlas.nexts[goal, first]
    ahead = Ahead()
    ahead.first = _where_now(atlas, senses, first)
    ahead.second = _where_now(atlas, senses, second)
    ahead.third = _where_now(atlas, senses, atlas.nexts[goal, second])

    take_off = footing.place
    for _ in range(_LOOK_AHEAD):
        if atlas.is_landing[atlas.nexts[goal, take_off]]:
            ahead.has_leap = True
            break
        take_off = atlas.nexts[goal, take_off]
    take_off = wp.where(ahead.has_leap, take_off, footing.place)
    landing = atlas.nexts[goal, take_off]
    ahead.take_off = _where_now(atlas, senses, take_off)
    ahead.landing = _where_now(atlas, senses, landing)
    ahead.landing_room = atlas.rooms[landing]
    ahead.landing_drift = _drift(body, senses, earlier, atlas.platforms[landing])
    ahead.shortfall = wp.length(ahead.take_off - atlas.points[take_off])
    ahead.shortfall += wp.length(ahead.landing - atlas.points[landing])
    ahead.drift = _drift(body, senses, earlier, footing.platform)

    ahead.cost = wp.where(footing.is_known, atlas.costs[goal, footing.place], math.inf)
    if wp.isfinite(ahead.cost) and atlas.platforms[footing.place] == 0:
        walked = atlas.weights[first] * wp.length(atlas.points[first] - feet_of(senses))
        ahead.cost = atlas.costs[goal, first] + walked
    return ahead
