"""The scene: a plain Gymnasium environment. anna makes the copies, and batches them."""

from typing import Any

import gymnasium
from pydantic import Field

import anna

LEFT, RIGHT = 0, 1


class CorridorSettings(anna.Settings):
    length: int = Field(8, ge=2, description="Cells in the corridor. The last is the goal.")
    patience: int = Field(50, ge=1, description="Steps after which an episode is cut short.")


class Corridor(gymnasium.Env):
    """The agent sees which cell it is in, and steps left or right."""

    def __init__(self, settings: CorridorSettings) -> None:
        self.observation_space = gymnasium.spaces.Discrete(settings.length)
        self.action_space = gymnasium.spaces.Discrete(2)
        self.goal, self.patience = settings.length - 1, settings.patience

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)  # this seeds `np_random`, which must be the only source of chance
        self.cell, self.steps = int(self.np_random.integers(self.goal)), 0
        return self.cell, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict]:
        self.cell = max(0, self.cell + (1 if action == RIGHT else -1))
        self.steps += 1
        arrived = self.cell == self.goal  # terminated: nothing follows
        out_of_time = self.steps >= self.patience and not arrived  # truncated: the walk could go on
        return self.cell, 1.0 if arrived else -0.01, arrived, out_of_time, {"is_success": arrived}
