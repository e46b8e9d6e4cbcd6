"""Measuring a character by driving it over a proving ground, high above its level."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from anna.godot.characters import Box, Gait
from anna.nav.pilot import FALL_SPEED, YAW, Pilots, X, Y, Z

ALTITUDE = 500.0
GAIT = Gait(walk_speed=1, sprint_speed=2, turn_speed=1, lift=0)  # any turn is then a full one
STAND, WALK, SPRINT = (0, 0, 0, 0), (1, 0, 0, 0), (2, 0, 0, 0)
TURN, JUMP = (0, 0, math.pi / 2, 0), (0, 0, 0, 1)

_RISERS = (0.1, 0.2, 0.3, 0.4, 0.5)
_LANE = 10.0  # each step has a lane of its own beside the open floor, and faces +Z
_DROP = 2.0
_HEADING = 1.0  # along no axis, so that movement in the wrong frame shows
_TILT = 0.75
_STILL = 1e-3


def _lane(number: int) -> float:
    return (number + 1) * _LANE


BOXES: list[Box] = [
    (240, 2, 240, 0, ALTITUDE - 1, 0),
    *((_LANE / 2, 2, 40, _lane(n), ALTITUDE + riser - 1, -22) for n, riser in enumerate(_RISERS)),
]


class ProvingGround:
    """Runs of one body, a tick at a time. Heights are those of its origin above the floor."""

    def __init__(self, pilots: Pilots, tick_rate: int) -> None:
        self._pilots = pilots
        self._rate = tick_rate
        self.lift = 0.0

    def place(self, height: float, x: float = 0.0, yaw: float = _HEADING) -> None:
        self._pilots.place(np.zeros(1, int), np.array([[x, ALTITUDE + height, 0, yaw]], np.float32))

    def land(self, depth: float) -> float | None:
        """Drop a body whose shapes reach `depth` below its origin. Its gravity, or None if it never lands."""
        self.place(depth + _DROP)
        fall = self._play(STAND, 3.0)
        self.lift = float(fall[-1, Y])
        if not (np.ptp(fall[-5:, Y]) < 20 * _STILL and -_DROP < self.lift < depth + _DROP - 0.1):
            return None
        falling = fall[: fall[:, FALL_SPEED].argmax() + 1, FALL_SPEED]
        gains = np.diff(falling)
        return float(np.median(gains[gains > _STILL])) * self._rate if (gains > _STILL).any() else None

    def run(self, controls: Sequence[float]) -> tuple[float, float]:
        """The top speed, and the radians to the left of its heading at which the body then moves."""
        self._stand()
        track = self._play(controls, 2.0)
        span = max(1, self._rate // 4)
        strides = (track[span:] - track[:-span])[:, [X, Z]]
        x, z = strides[-1]
        veer = math.remainder(math.atan2(-x, -z) - track[-1, YAW], math.tau)
        return float(np.hypot(*strides.T).max()) * self._rate / span, veer

    def dead_zone(self, speed: float) -> float:
        """From how much less than its share of the walking speed a tilted stick gives."""
        share = self.run((_TILT, 0, 0, 0))[0] / speed
        return round((_TILT - share) / (1 - share), 2) if share < _TILT else 0.0

    def turn(self) -> float:
        """Degrees a second to the left."""
        self._stand()
        return math.degrees(float(np.diff(np.unwrap(self._play(TURN, 0.5)[:, YAW]))[-1]) * self._rate)

    def jump(self) -> tuple[float, float]:
        """The height, and the seconds in the air."""
        self._stand()
        heights = np.concatenate((self._play(JUMP, 0.15), self._play(STAND, 3.0)))[:, Y] - self.lift
        return float(heights.max()), (np.count_nonzero(heights > 10 * _STILL) + 1) / self._rate

    def step_height(self, speed: float) -> float:
        """The highest step that it walks up."""

        def climbs(number: int) -> bool:
            self._stand(_lane(number), yaw=0.0)
            return bool(self._play(WALK, min(1 + 3 / speed, 5))[:, Z].min() < -2.5)

        return max((_RISERS[n] for n in itertools.takewhile(climbs, range(len(_RISERS)))), default=0.0)

    def _stand(self, x: float = 0.0, yaw: float = _HEADING) -> None:
        self.place(self.lift, x, yaw)
        self._play(STAND, 0.2)

    def _play(self, controls: Sequence[float], seconds: float) -> np.ndarray:
        track = []
        for _ in range(math.ceil(seconds * self._rate)):
            self._pilots.drive(np.array([controls], np.float32), np.ones(1, bool))
            track.append(self._pilots.sense()[0])
        senses = np.array(track, float)
        senses[:, Y] -= ALTITUDE
        return senses
