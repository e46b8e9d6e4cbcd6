"""The observation of the layout `navigation`, whose agent learns one level by its coordinates."""

import math

import warp as wp

from anna.nav.episodes.body import RAY_COUNT
from anna.nav.episodes.kernels.floor import over_ground
from anna.nav.episodes.kernels.senses import Row, feet_of
from anna.nav.pilot import FALL_SPEED, GROUNDED, RAYS, YAW, X, Y, Z

_ANGLES = 14  # their sines follow the rays, and their cosines follow those
_MOTION = RAY_COUNT + 2 * _ANGLES


@wp.func
def bearing(senses: Row, goal: wp.vec3) -> float:
    """The angle to the goal in radians to the left of forward, not wrapped to one turn."""
    return wp.atan2(senses[X] - goal[X], senses[Z] - goal[Z]) - senses[YAW]


@wp.func
def _put_angle(obs: Row, number: int, angle: float) -> None:
    obs[RAY_COUNT + number] = wp.sin(angle)
    obs[RAY_COUNT + _ANGLES + number] = wp.cos(angle)


@wp.func
def _put_wave(obs: Row, number: int, coordinate: float, wavelength: float) -> None:
    """Unlike coordinates scaled to the level's bounds, waves stay the same when the level is edited."""
    _put_angle(obs, number, coordinate * (math.tau / wavelength))


@wp.func
def observe(senses: Row, goal: wp.vec3, velocity: wp.vec3, obs: Row) -> None:
    """`velocity` is divided by the sprint's speed."""
    feet = feet_of(senses)
    for k in range(RAY_COUNT):
        obs[k] = 2.0 * senses[RAYS + k] - 1.0
    _put_angle(obs, 0, bearing(senses, goal))
    _put_angle(obs, 1, senses[YAW])
    _put_wave(obs, 2, feet[X], 128.0)
    _put_wave(obs, 3, feet[Z], 128.0)
    _put_wave(obs, 4, feet[X], 40.0)
    _put_wave(obs, 5, feet[Z], 40.0)
    _put_wave(obs, 6, feet[X], 16.0)
    _put_wave(obs, 7, feet[Z], 16.0)
    _put_wave(obs, 8, feet[Y], 16.0)
    _put_wave(obs, 9, goal[X], 128.0)
    _put_wave(obs, 10, goal[Z], 128.0)
    _put_wave(obs, 11, goal[X], 40.0)
    _put_wave(obs, 12, goal[Z], 40.0)
    _put_wave(obs, 13, goal[Y], 16.0)

    sin = wp.sin(senses[YAW])
    cos = wp.cos(senses[YAW])
    obs[_MOTION] = 2.0 * wp.tanh(over_ground(goal - feet) / 20.0) - 1.0
    obs[_MOTION + 1] = (goal[Y] - feet[Y]) / 4.0
    obs[_MOTION + 2] = -sin * velocity[X] - cos * velocity[Z]
    obs[_MOTION + 3] = cos * velocity[X] - sin * velocity[Z]
    obs[_MOTION + 4] = senses[FALL_SPEED] / -10.0
    obs[_MOTION + 5] = wp.where(senses[GROUNDED] < 0.0, 0.0, 2.0 * senses[GROUNDED] - 1.0)
