"""Converts an agent's actions into the controls of the pilot (anna's stock character)."""

import math

import numpy as np
from gymnasium import spaces

from anna.nav.episodes.units import in_metres
from anna.nav.levels.view import IN_3D, View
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
# A 2D pilot turns at once, here by a share of a half turn. From the side it only ever faces left or right.
MOVES_2D = {
    "stand": ("still", 0, 0, 0),
    "creep": ("creep", 0, 0, 0),
    "run": ("sprint", 0, 0, 0),
    "veer left": ("sprint", 0, 1 / 9, 0),
    "veer right": ("sprint", 0, -1 / 9, 0),
    "swerve left": ("sprint", 0, 3 / 8, 0),
    "swerve right": ("sprint", 0, -3 / 8, 0),
    "run back": ("sprint", 0, 1, 0),
    "jump up": ("still", 0, 0, 1),
    "jump": ("sprint", 0, 0, 1),
    "jump back": ("sprint", 0, 1, 1),
}


def action_space(settings: PilotSettings) -> spaces.Space:
    """It is the same in 2D and 3D."""
    if settings.controls == "discrete":
        return spaces.Discrete(len(MOVES))
    return spaces.Box(-1.0, 1.0, (CONTROL_WIDTH,), np.float32)


class Controls:
    def __init__(self, settings: PilotSettings, view: View = IN_3D) -> None:
        settings, moves = in_metres(settings, view), MOVES_2D if view.is_2d else MOVES
        self._walk, self._sprint = settings.walk_speed, settings.sprint_speed
        self.turn = math.pi if view.is_2d else math.radians(settings.turn_speed)
        self.space = action_space(settings)
        speeds = {"still": 0.0, "walk": self._walk, "sprint": self._sprint, "back": -self._walk}
        speeds["creep"] = self._walk / 2
        self.table = np.array(
            [
                (speeds[g], right * self._walk, turn * self.turn, jump)
                for g, right, turn, jump in moves.values()
            ],
            np.float32,
        )

    def __call__(self, actions: np.ndarray) -> np.ndarray:
        if isinstance(self.space, spaces.Discrete):
            return self.table[actions.reshape(-1)]
        controls = np.clip(actions, -1, 1).astype(np.float32)
        controls[:, FORWARD] *= np.where(controls[:, FORWARD] > 0, self._sprint, self._walk)
        controls[:, RIGHT] *= self._walk
        # Moving diagonally must not outrun a sprint.
        speed = np.hypot(controls[:, FORWARD], controls[:, RIGHT])
        controls[:, [FORWARD, RIGHT]] /= np.maximum(1, speed / max(self._sprint, self._walk))[:, None]
        controls[:, TURN] *= self.turn
        controls[:, JUMP] = controls[:, JUMP] > 0.5
        return controls
