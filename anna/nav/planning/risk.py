"""What a leap costs the planner beyond its length: the less margin it leaves a body, the more."""

import numpy as np

from anna.nav.pilot import Body, X, Y, Z

_ANY_LEAP = 2.0  # metres, so that a route prefers the floor
_LONG, _HIGH, _NARROW, _FAST = 30.0, 10.0, 3.0, 3.0  # metres for a leap at the body's limit in each way
_SHEER = 4.0  # for each metre that a drop's aim is too close to lead the body over the edge
_FAILING = 16.0  # seconds, since the other way may be to wait for a platform


def leap_price(
    body: Body, speed: float, ways: np.ndarray, run_ups: np.ndarray, rooms: np.ndarray, lifts: np.ndarray
) -> np.ndarray:
    """Return the metres of detour that would be as good as each leap.

    `ways` lead from take-off to landing. `run_ups` are the metres of floor before the take-off, `rooms` those
    around the landing, and `lifts` the upward speeds at take-off.
    """
    spans, rises = np.hypot(ways[:, X], ways[:, Z]), ways[:, Y]
    air_lift = body.air_jumps * body.air_jump_speed
    summits = (lifts**2 + air_lift * body.air_jump_speed) / (2 * body.gravity) + body.step_height
    seconds = (lifts + air_lift) / body.gravity + np.sqrt(
        2 * np.maximum(summits - rises, 0.02) / body.gravity
    )

    first = np.minimum(speed, np.sqrt(2 * body.acceleration * run_ups))
    gaining = np.minimum(seconds, (speed - first) / max(body.air_acceleration, 1e-3))
    ranges = first * seconds + body.air_acceleration * gaining * (seconds - gaining / 2)
    skids = (spans / seconds) ** 2 / (2 * body.acceleration)
    return (
        _ANY_LEAP
        + _LONG * _beyond(spans / (ranges + body.radius), 0.5)
        + _HIGH * _beyond(rises / summits, 0.7)
        + _SHEER * np.maximum(2 * body.radius + 1 - spans, 0) * (rises < 0)
        + _NARROW / (1 + 2 * rooms)
        + _FAST * np.minimum(skids / (2 * rooms + 1), 4)
    )


def failure_price(shares: np.ndarray, speed: float) -> np.ndarray:
    """The further price of leaps that fail in these shares of their trials."""
    return _FAILING * speed * shares**2


def _beyond(shares: np.ndarray, easy: float) -> np.ndarray:
    """0 up to the share `easy` of a limit, and 1 at the limit."""
    return np.clip((shares - easy) / (1 - easy), 0, 1.5) ** 2
