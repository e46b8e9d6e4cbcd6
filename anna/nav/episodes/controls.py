"""Converts an agent's actions into the controls of the pilot (anna's stock character)."""

import math

import numpy as np
from gymnasium import spaces

from anna.nav.pilot import CONTROL_WIDTH, FORWARD, JUMP, RIGHT, TURN
from anna.nav.settings import PilotSettings

# name: (gait, to the right, turn to the left, jump)
MOVES = {
    "stand": ("still", 0, 0, 0),
    "walk": ("walk", 0, 0, 0),
    "sprint": ("sprint", 0, 0, 0),
    "sprint left": ("sprint", 0, 1, 0),
    "sprint right": ("sprint", 0, -1, 0),
    "turn left": ("still", 0, 1, 0),
    "turn right": ("still", 0, -1, 0),
    "strafe left": ("still", -1, 0, 0),
    "strafe right": ("still", 1, 0, 0),
    "back": ("back", 0, 0, 0),
    "jump": ("sprint", 0, 0, 1),
}


class Controls:
    def __init__(self, settings: PilotSettings) -> None:
        self._walk, self._sprint = settings.walk_speed, settings.sprint_speed
        self._turn = math.radians(settings.turn_speed)
        self.space: spaces.Space = (
            spaces.Discrete(len(MOVES))
            if settings.controls == "discrete"
            else spaces.Box(-1.0, 1.0, (CONTROL_WIDTH,), np.float32)
        )
        speeds = {"still": 0.0, "walk": self._walk, "sprint": self._sprint, "back": -self._walk}
        self._table = np.array(
            [
                (speeds[g], right * self._walk, turn * self._turn, jump)
                for g, right, turn, jump in MOVES.values()
            ],
            np.float32,
        )

    def __call__(self, actions: np.ndarray) -> np.ndarray:
        if isinstance(self.space, spaces.Discrete):
            return self._table[actions.reshape(-1)]
        controls = np.clip(actions, -1, 1).astype(np.float32)
        controls[:, FORWARD] *= np.where(controls[:, FORWARD] > 0, self._sprint, self._walk)
        controls[:, RIGHT] *= self._walk
        # Moving diagonally must not outrun a sprint.
        speed = np.hypot(controls[:, FORWARD], controls[:, RIGHT])
        controls[:, [FORWARD, RIGHT]] /= np.maximum(1, speed / max(self._sprint, self._walk))[:, None]
        controls[:, TURN] *= self._turn
        controls[:, JUMP] = controls[:, JUMP] > 0.5
        return controls
