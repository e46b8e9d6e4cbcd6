"""The pilot, anna's stock character: its body, controls and sensors, in Godot and in anna's simulator."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from anna.nav.level import Level
from anna.nav.levels.actors import Kind
from anna.nav.levels.view import IN_3D, View

# Columns of a control row. Speeds are in m/s along the pilot's own axes; forward is -Z.
# TURN is in rad/s to the left. A 2D pilot turns at once, so there it is the yaw to face. JUMP is 0 or 1.
FORWARD, RIGHT, TURN, JUMP = range(4)
CONTROL_WIDTH = 4

# Columns of a pilot's sensor data. GROUNDED is 1 on a floor, and otherwise minus the air jumps left.
# From RAYS on: each ray's hit distance, as a fraction of its length.
X, Y, Z, YAW, FALL_SPEED, GROUNDED, HAZARD, RAYS = range(8)
# After the rays, for each moving platform of the level: the x, y and z of the centre of its top.
PLATFORM_SENSES = 3

AT_ONCE = 1e6  # an acceleration so large that speed changes instantly

UP = np.array([0, 1, 0], np.float32)


@dataclass(frozen=True, kw_only=True)
class Body:
    """The size and movement of anna's stock character, in metres and seconds. Its origin is at its feet.

    The capsule spans `step_height` to `height`, and hovers on a ray that finds the ground. Hovering climbs
    stairs, and behaves alike in every physics engine, which resting on contacts does not.

    In 2D it is `height` tall on the screen and twice `radius` wide, and does not hover. From the side it is a
    box, and from above it is that box with its corners cut off, whose middle counts as its feet.
    """

    radius: float
    height: float
    step_height: float
    min_floor_normal: float  # the cosine of the steepest slope that is still floor
    gravity: float
    jump_speed: float
    max_fall_speed: float
    collision_mask: int
    rays: tuple[tuple[float, float, float, float], ...]  # height above the feet, then x, y, z of the reach
    acceleration: float = AT_ONCE
    air_acceleration: float = AT_ONCE
    air_jumps: int = 0  # each is taken when the jump is held and the body has stopped rising
    air_jump_speed: float = 0.0
    is_carried: bool = True  # by the platform or conveyor that it stands on
    jump_cut: float = 1.0  # the share of its upward speed that a jump keeps when it is let go
    view: View = IN_3D

    @property
    def rise(self) -> float:
        """The height in metres that a jump and all the air jumps gain together."""
        return (self.jump_speed**2 + self.air_jumps * self.air_jump_speed**2) / (2 * self.gravity)

    @property
    def flight_seconds(self) -> float:
        """The longest time that the body can stay above the floor it jumped from."""
        return 2 * (self.jump_speed + self.air_jumps * self.air_jump_speed) / self.gravity


def sense_width(body: Body, level: Level | None = None) -> int:
    return RAYS + len(body.rays) + (PLATFORM_SENSES * len(level.numbers_of(Kind.PLATFORM)) if level else 0)


class Pilots(Protocol):
    """A batch of pilots (anna's stock characters) in one level. They do not collide with each other."""

    count: int

    def place(self, rows: np.ndarray, poses: np.ndarray) -> np.ndarray:
        """Put the pilots with indices `rows` at rest at (x, y, z, yaw), and return their sensor data."""

    def drive(self, controls: np.ndarray, active: np.ndarray) -> None:
        """Start playing one step, which lasts `action_repeat` ticks. Inactive pilots are skipped."""

    def sense(self) -> np.ndarray:
        """Wait for the step that `drive` started, and return every pilot's sensor data as float32."""

    def close(self) -> None: ...
