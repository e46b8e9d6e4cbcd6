"""Playing the last team of a scene, while an opponent plays the other teams."""

from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from anna.core.learner import Policy
from anna.core.scene import Scene, SceneWrapper, SimpleScene
from anna.core.step import Step, map_arrays

_BY_ROW = ("obs", "reward", "terminated", "truncated", "final_obs", "alive")


class VersusScene(SceneWrapper, SimpleScene):
    """Exposes only the last team's agents. `opponent(seed)` returns the policy that plays other teams."""

    def __init__(self, scene: Scene, opponent: Callable[[int], Policy]) -> None:
        super().__init__(scene)
        self.group_count = 1
        self._is_own = np.equal(scene.teams, scene.teams[-1])
        self.teams = (0,) * int(self._is_own.sum())
        self._opponent = opponent

    @property
    def has_opponent(self) -> bool:
        return True

    def start(self) -> None:
        self._scene.start()
        self.games = self._scene.games
        self._own = np.tile(self._is_own, self.games)

    def reset(self, seed: int) -> Step:
        self._policy = self._opponent(seed)
        return self._share(self._scene.reset(seed), np.ones(self.games, bool))

    def step(self, actions: np.ndarray) -> Step:
        everyone = np.empty((len(self._own), *actions.shape[1:]), actions.dtype)
        everyone[self._own], everyone[~self._own] = actions, self._policy.act(*self._other_side)
        step = self._scene.step(everyone)
        return self._share(step, step.ended)

    def _share(self, step: Step, begun: np.ndarray) -> Step:
        others = ~self._own
        self._other_side = map_arrays(itemgetter(others), step.obs), begun.repeat(len(self._is_own))[others]
        whole = {name: getattr(step, name) for name in _BY_ROW}
        own: dict[str, Any] = {
            name: map_arrays(itemgetter(self._own), value)
            for name, value in whole.items()
            if value is not None
        }
        return replace(step, **own)
