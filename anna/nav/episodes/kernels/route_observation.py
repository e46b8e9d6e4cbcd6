"""The observation of the layout `route`: the way ahead as the pilot sees it, with no world coordinates."""

import warp as wp

from anna.nav.episodes.body import RAY_COUNT, REAR_RAYS
from anna.nav.episodes.kernels.floor import Floor, over_ground
from anna.nav.episodes.kernels.guide import Ahead, Atlas, Footing, room_at
from anna.nav.episodes.kernels.senses import Measures, Row, feet_of
from anna.nav.pilot import FALL_SPEED, GROUNDED, RAYS, YAW

_SOON = wp.constant(0.1)  # seconds
_FIRST_REAR_RAY, _UNSEEN_RAYS = REAR_RAYS[0], len(REAR_RAYS)
_LEAP, _AFTER_LEAP = 18, 31  # the numbers that are 0 while no leap is in sight


@wp.func
def _squashed(value: float, half: float) -> float:
    """Map any number into -1 to 1, and `half` to 0.5."""
    return value / (wp.abs(value) + half)


@wp.func
def _both_squashed(values: wp.vec2, half: float) -> wp.vec2:
    return wp.vec2(_squashed(values[0], half), _squashed(values[1], half))


@wp.func
def _seen(facing: wp.vec2, way: wp.vec3) -> wp.vec2:
    """A vector as its parts ahead and to the right. `facing` is the sine and cosine of the yaw."""
    return wp.vec2(-facing[0] * way[0] - facing[1] * way[2], facing[1] * way[0] - facing[0] * way[2])


@wp.func
def _heading(facing: wp.vec2, way: wp.vec3) -> wp.vec2:
    return _seen(facing, way) / (over_ground(way) + 0.3)  # shorter when close, where it swings about


@wp.func
def _put(obs: Row, at: int, pair: wp.vec2) -> None:
    obs[at] = pair[0]
    obs[at + 1] = pair[1]


@wp.func
def _flight_seconds(body: wp.ref[Measures], lift: float, air_jumps: float, rise: float) -> float:
    """The time until a body that rises at `lift` comes down at the height `rise`, or 0 if it never does."""
    up = wp.where(air_jumps > 0.0, wp.max(lift, 0.0), lift)
    boost = air_jumps * body.air_jump_speed
    squared = up * up + boost * body.air_jump_speed - 2.0 * body.gravity * (rise - 0.5 * body.step_height)
    return wp.where(squared > 0.0, wp.max((up + boost + wp.sqrt(wp.abs(squared))) / body.gravity, 0.0), 0.0)


@wp.func
def _falls_short(body: wp.ref[Measures], way: wp.vec3, drift: wp.vec3, own: wp.vec3, flight: float) -> float:
    """How far short of a landing that drifts a flight of so many seconds ends, squashed."""
    aim = way + flight * drift
    span = over_ground(aim)
    first = wp.min(wp.dot(aim, own) / (span + 0.01), body.sprint_speed)
    gaining = wp.min(flight, (body.sprint_speed - first) / wp.max(body.air_acceleration, 1.0e-3))
    covered = first * flight + body.air_acceleration * gaining * (flight - 0.5 * gaining)
    return wp.where(flight > 0.0, _squashed(span - covered, 1.5), 1.0)


@wp.func
def _observe_leap(
    body: wp.ref[Measures], senses: Row, facing: wp.vec2, own: wp.vec3, ahead: Ahead, obs: Row
) -> None:
    way = ahead.landing - feet_of(senses)
    leap = _seen(facing, ahead.landing - ahead.take_off)
    leap /= wp.length(leap) + 0.01
    to_take_off = _seen(facing, ahead.take_off - feet_of(senses))
    is_grounded = senses[GROUNDED] > 0.0
    lift = wp.where(is_grounded, body.jump_speed, -senses[FALL_SPEED])
    # The flights to the landing's height: with no further jump, with one from the floor, and with all.
    bare = _flight_seconds(body, wp.where(is_grounded, 0.0, lift), 0.0, way[1])
    single = _flight_seconds(body, lift, 0.0, way[1])
    longest = _flight_seconds(body, lift, wp.where(is_grounded, body.air_jumps, -senses[GROUNDED]), way[1])
    miss = way + wp.where(single > 0.0, single, longest) * (ahead.landing_drift - own)

    _put(obs, 18, _heading(facing, way))
    obs[20] = _squashed(over_ground(way), 0.5 * body.pace)
    obs[21] = _squashed(way[1], body.rise + body.step_height)
    obs[22] = _squashed(wp.dot(to_take_off, leap), 0.2 * body.pace)
    obs[23] = _squashed(to_take_off[1] * leap[0] - to_take_off[0] * leap[1], 1.5)
    obs[24] = _falls_short(body, way, ahead.landing_drift, own, bare)
    obs[25] = _falls_short(body, way, ahead.landing_drift, own, single)
    obs[26] = _falls_short(body, way, ahead.landing_drift, own, longest)
    _put(obs, 27, _both_squashed(_seen(facing, miss), 1.5))
    obs[29] = _squashed(ahead.landing_room, 1.0)
    obs[30] = _squashed(ahead.shortfall, 2.0)


@wp.func
def _observe_heights(feet: wp.vec3, goal: wp.vec3, facing: wp.vec2, ahead: Ahead, obs: Row) -> None:
    """A side view has nothing to the right, so it has other uses for those numbers."""
    obs[11] = _squashed(over_ground(ahead.second - feet), 2.0)
    obs[13] = _squashed(ahead.second[1] - feet[1], 2.0)
    obs[15] = _squashed(ahead.third[1] - feet[1], 2.0)
    if ahead.has_leap:
        obs[19] = _squashed(ahead.landing_drift[1], 2.0)
        obs[23] = _squashed(_seen(facing, ahead.landing_drift)[0], 2.0)
        obs[28] = _squashed(ahead.take_off[1] - feet[1], 2.0)
    obs[32] = _squashed(goal[1] - feet[1], 2.0)
    obs[35] = _squashed(ahead.drift[1], 2.0)
    obs[37] = _squashed(_seen(facing, ahead.drift)[0], 2.0)


@wp.func
def _room_seen(floor: wp.ref[Floor], atlas: wp.ref[Atlas], point: wp.vec3) -> float:
    room = room_at(floor, atlas, point)
    return wp.where(room < 0.0, -1.0, _squashed(room, 1.0))


@wp.func
def observe_route(
    floor: wp.ref[Floor],
    atlas: wp.ref[Atlas],
    body: wp.ref[Measures],
    senses: Row,
    goal: wp.vec3,
    velocity: wp.vec3,
    footing: Footing,
    ahead: Ahead,
    obs: Row,
) -> None:
    feet = feet_of(senses)
    facing = wp.vec2(wp.sin(senses[YAW]), wp.cos(senses[YAW]))
    own = wp.vec3(velocity[0] - ahead.drift[0], 0.0, velocity[2] - ahead.drift[2])
    skid = own * (wp.length(own) / (2.0 * body.acceleration))  # to where it could stop

    for k in range(RAY_COUNT - _UNSEEN_RAYS):
        obs[k] = 2.0 * senses[RAYS + k + wp.where(k < _FIRST_REAR_RAY, 0, _UNSEEN_RAYS)] - 1.0
    _put(obs, 10, _heading(facing, ahead.first - feet))
    _put(obs, 12, _heading(facing, ahead.second - feet))
    _put(obs, 14, _heading(facing, ahead.third - feet))
    obs[16] = _squashed(over_ground(ahead.first - feet), 3.0)
    obs[17] = _squashed(ahead.first[1] - feet[1], 1.0)
    for k in range(_LEAP, _AFTER_LEAP):
        obs[k] = 0.0
    if ahead.has_leap:
        _observe_leap(body, senses, facing, own, ahead, obs)
    _put(obs, 31, _heading(facing, goal - feet))
    obs[33] = _squashed(over_ground(goal - feet), 8.0)
    _put(obs, 34, _seen(facing, own) / body.pace)
    _put(obs, 36, _both_squashed(_seen(facing, skid), 1.5))
    obs[38] = _room_seen(floor, atlas, feet + _SOON * own)
    obs[39] = _room_seen(floor, atlas, feet + _SOON * own + skid)
    obs[40] = _squashed(-senses[FALL_SPEED], 0.25 * body.gravity)
    obs[41] = wp.where(senses[GROUNDED] < 0.0, 0.0, 2.0 * senses[GROUNDED] - 1.0)
    obs[42] = _squashed(footing.room, 1.0)
    obs[43] = wp.where(footing.platform > 0, 1.0, 0.0)
    for k in range(4):
        obs[44 + k] = body.traits[k]
    if body.is_side:
        _observe_heights(feet, goal, facing, ahead, obs)
