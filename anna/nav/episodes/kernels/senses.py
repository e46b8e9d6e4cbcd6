"""Reading one pilot's row of sensor data, and the measures of its body."""

from typing import Any

import warp as wp

from anna.nav.episodes.body import PLATFORM
from anna.nav.pilot import X, Y, Z

Row: Any = wp.array[wp.float32]


@wp.struct
class Measures:
    """What the task needs of a `Body` and its `Rules`."""

    radius: float
    height: float
    step_height: float
    gravity: float
    jump_speed: float
    rise: float
    acceleration: float
    air_acceleration: float
    air_jumps: float
    air_jump_speed: float
    sprint_speed: float
    pace: float
    traits: wp.vec4
    step_seconds: float
    is_2d: bool
    is_side: bool


@wp.func
def feet_of(senses: Row) -> wp.vec3:
    return wp.vec3(senses[X], senses[Y], senses[Z])


@wp.func
def top_of(senses: Row, platform: int) -> wp.vec3:
    """The middle of a platform's top. Platforms are numbered from 1."""
    first = PLATFORM + 3 * (platform - 1)
    return wp.vec3(senses[first], senses[first + 1], senses[first + 2])
