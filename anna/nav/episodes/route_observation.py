"""The observation of the layout `route`: the way ahead as the pilot sees it, with no world coordinates."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from anna.nav.episodes.body import RAY_COUNT
from anna.nav.pilot import FALL_SPEED, GROUNDED, RAYS, YAW, Body, X, Y, Z

WIDTH = 48
_SOON = 0.1  # seconds
REAR_RAYS = (5, 6)  # which this layout does not see
_RAYS = [RAYS + number for number in range(RAY_COUNT) if number not in REAR_RAYS]
_LEAP = slice(18, 31)  # the numbers that are 0 while no leap is in sight
_SIDEWAYS = [11, 13, 15, 19, 23, 28, 32, 35, 37]  # parts to the right, so a side view has other uses for them


@dataclass(kw_only=True)
class Ahead:
    """The route before each pilot of a batch, in world coordinates. Platforms are where they are now."""

    points: np.ndarray  # (3, pilots, 3): the next three points
    has_leap: np.ndarray
    take_off: np.ndarray  # of the next leap
    landing: np.ndarray
    landing_room: np.ndarray  # metres of free floor
    landing_drift: np.ndarray  # the velocity of a platform that is the landing
    shortfall: np.ndarray  # the metres that platforms are from where the leap needs them
    room_at: Callable[[np.ndarray], np.ndarray]  # metres of free floor around points; -1 with no floor
    rooms: np.ndarray = field(init=False)  # metres of free floor around the pilot
    is_aboard: np.ndarray = field(init=False)
    drift: np.ndarray = field(init=False)  # the velocity of the platform that the pilot is aboard


def observe_route(
    senses: np.ndarray, goals: np.ndarray, velocity: np.ndarray, ahead: Ahead, body: Body, speed: float
) -> np.ndarray:
    """Build each agent's observation. `velocity` is divided by the sprint's `speed`."""
    feet, footing = senses[:, :3], senses[:, GROUNDED]
    sin, cos = np.sin(senses[:, YAW]), np.cos(senses[:, YAW])

    def seen(ways: np.ndarray) -> np.ndarray:
        """Vectors as their parts ahead and to the right."""
        return np.array([-sin * ways[..., X] - cos * ways[..., Z], cos * ways[..., X] - sin * ways[..., Z]])

    ways = np.stack((*ahead.points, ahead.landing, goals)) - feet
    gaps = np.hypot(ways[..., X], ways[..., Z])
    headings = seen(ways) / (gaps + 0.3)  # shorter when close, where the direction swings about
    own = velocity * speed - ahead.drift
    own[:, Y] = 0
    skid = own * np.hypot(own[:, X], own[:, Z])[:, None] / (2 * body.acceleration)  # to where it could stop
    rooms = ahead.room_at(np.vstack((feet + _SOON * own, feet + _SOON * own + skid))).reshape(2, -1)
    pace = pace_of(body, speed)

    leap, to_take_off = seen(ahead.landing - ahead.take_off), seen(ahead.take_off - feet)
    leap /= np.hypot(*leap) + 0.01
    rise, is_grounded = ways[3, :, Y], footing > 0
    lift = np.where(is_grounded, body.jump_speed, -senses[:, FALL_SPEED])
    air_jumps = np.where(is_grounded, body.air_jumps, -footing)
    # The flights to the landing's height: with no further jump, with one from the floor, and with all.
    flights = _flight_seconds(
        np.array([lift * ~is_grounded, lift, lift]), np.outer((0, 0, 1), air_jumps), rise, body
    )
    aims = ways[3] + flights[..., None] * ahead.landing_drift
    spans = np.hypot(aims[..., X], aims[..., Z])
    first = np.minimum((aims * own).sum(axis=2) / (spans + 0.01), speed)
    gaining = np.minimum(flights, (speed - first) / max(body.air_acceleration, 1e-3))
    ranges = first * flights + body.air_acceleration * gaining * (flights - gaining / 2)
    seconds = np.where(flights[1] > 0, flights[1], flights[2])[:, None]
    miss = seen(ways[3] + seconds * (ahead.landing_drift - own))

    features = np.empty((WIDTH, len(feet)), np.float32)
    features[: len(_RAYS)] = 2 * senses.T[_RAYS] - 1
    features[len(_RAYS) : -4] = (
        *headings[:, 0],
        *headings[:, 1],
        *headings[:, 2],
        _squashed(gaps[0], 3.0),
        _squashed(ways[0, :, Y], 1.0),
        *headings[:, 3],
        _squashed(gaps[3], 0.5 * pace),
        _squashed(rise, body.rise + body.step_height),
        _squashed((to_take_off * leap).sum(axis=0), 0.2 * pace),
        _squashed(to_take_off[1] * leap[0] - to_take_off[0] * leap[1], 1.5),
        *np.where(flights > 0, _squashed(spans - ranges, 1.5), 1),
        *_squashed(miss, 1.5),
        _squashed(ahead.landing_room, 1.0),
        _squashed(ahead.shortfall, 2.0),
        *headings[:, 4],
        _squashed(gaps[4], 8.0),
        *seen(own) / pace,
        *_squashed(seen(skid), 1.5),
        *np.where(rooms < 0, -1, _squashed(rooms, 1.0)),
        _squashed(-senses[:, FALL_SPEED], 0.25 * body.gravity),
        np.where(footing < 0, 0, 2 * footing - 1),
        _squashed(ahead.rooms, 1.0),
        ahead.is_aboard,
    )
    if body.view.is_side:
        features[_SIDEWAYS] = _squashed(
            np.array(
                [
                    gaps[1],
                    *ways[1:3, :, Y],
                    ahead.landing_drift[:, Y],
                    seen(ahead.landing_drift)[0],
                    ahead.take_off[:, Y] - feet[:, Y],
                    ways[4, :, Y],
                    ahead.drift[:, Y],
                    seen(ahead.drift)[0],
                ]
            ),
            2.0,
        )
    features[_LEAP] *= ahead.has_leap
    features[-4:] = np.array(traits(body, speed))[:, None]
    return np.ascontiguousarray(features.clip(-1, 1, out=features).T)


def pace_of(body: Body, speed: float) -> float:
    """The speed that a body gets to in a few metres, which for a sluggish one is less than its sprint."""
    return min(speed, math.sqrt(2 * body.acceleration * 5.0))


def traits(body: Body, speed: float) -> list[float]:
    """A body's speed, its seconds to reach that on a floor and aloft, and the seconds of its jump."""
    pace = pace_of(body, speed)
    seconds = (
        pace / body.acceleration,
        pace / max(body.air_acceleration, 1e-3),
        2 * body.jump_speed / body.gravity,
    )
    return [
        2 * value / (value + usual) - 1
        for value, usual in zip((pace, *seconds), (7, 0.4, 0.4, 0.8), strict=True)
    ]


def _flight_seconds(lifts: np.ndarray, air_jumps: np.ndarray, rise: np.ndarray, body: Body) -> np.ndarray:
    """Return the time until a body that rises at `lifts` comes down at the height `rise`, or 0 if never."""
    lifts = np.where(air_jumps > 0, np.maximum(lifts, 0), lifts)
    squared = lifts**2 + air_jumps * body.air_jump_speed**2 - 2 * body.gravity * (rise - body.step_height / 2)
    seconds = (lifts + air_jumps * body.air_jump_speed + np.sqrt(np.abs(squared))) / body.gravity
    return np.maximum(seconds, 0) * (squared > 0)


def _squashed(values: np.ndarray, half: float) -> np.ndarray:
    """Map all numbers into -1 to 1, and `half` to 0.5."""
    return values / (np.abs(values) + half)
