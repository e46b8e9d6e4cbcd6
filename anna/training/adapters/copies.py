"""The base of the adapters that make a batch from copies of a single environment."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Space

from anna.core.scene import Recording, SimpleScene
from anna.training.adapters.filming import Filmed, draws_frames
from anna.training.adapters.spaces import Actions, Observations, conversions


class CopiesScene(SimpleScene):
    """A scene of `games` copies of an environment. `first` is one copy; `start` gets others from `make`."""

    def __init__(self, first: Any, make: Callable[[], Any], games: int, repeat: int) -> None:
        self.games = games
        self.envs = [first]
        self.shows_window = getattr(first, "render_mode", None) == "human"
        self._make = make
        self._repeat = repeat
        self._reports_success = False

    def start(self) -> None:
        while len(self.envs) < self.games:
            self.envs.append(self._make())

    def close(self) -> None:
        while self.envs:
            self.envs.pop().close()

    def record(self) -> Recording | None:
        if not draws_frames(self.envs[0]):
            return None
        self.envs[0] = Filmed(self.envs[0])
        return self.envs[0].camera.film

    def _describe(self, observations: Space, actions: Space, tick_limit: int | None) -> None:
        self._observations, self._actions = Observations(observations), Actions(actions)
        self.observation_space, self.action_space = self._observations.space, self._actions.space
        self.about = conversions(self._observations, self._actions)
        self.episode_limit = math.ceil(tick_limit / self._repeat) if tick_limit else None

    def _success(self, flags: list[Any]) -> np.ndarray | None:
        """Combine the copies' `is_success` flags into an array, or None if no copy has ever reported one."""
        self._reports_success = self._reports_success or any(flag is not None for flag in flags)
        return np.array(flags, bool) if self._reports_success else None
