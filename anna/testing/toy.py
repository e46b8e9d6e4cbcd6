"""Tiny scenes to test an algorithm on, one for each observation type, action type and team size."""

from itertools import product
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from anna.core.scene import SimpleScene
from anna.core.spaces import bounds_of
from anna.core.specs import SceneSpec
from anna.core.step import Observation, Step, map_arrays

_VECTOR = spaces.Box(-1, 1, (4,))
_OBSERVATIONS: dict[str, Space] = {
    "vector": _VECTOR,
    "discrete": spaces.Discrete(8),
    "image": spaces.Box(0, 255, (1, 36, 36), np.uint8),
    "dict": spaces.Dict(left=_VECTOR, right=_VECTOR),
}
_ACTIONS: dict[str, Space] = {
    "discrete": spaces.Discrete(4),
    "continuous": spaces.Box(-1, 1, (2,)),
    "multi-discrete": spaces.MultiDiscrete([3, 2]),
    "multi-binary": spaces.MultiBinary(3),
}

SCENES = [
    SceneSpec(
        name=f"toy-{observations}-{actions}{'-team' * (agents > 1)}",
        factory=f"{__name__}:Toy",
        options={"observations": observations, "actions": actions, "agents": agents},
    )
    for agents, observations, actions in product((1, 2), _OBSERVATIONS, _ACTIONS)
]


class Toy(SimpleScene):
    """A scene with random observations, where larger actions pay more. Episodes terminate or truncate."""

    games = 4
    episode_limit = 8

    def __init__(self, observations: str, actions: str, agents: int) -> None:
        self.observation_space, self.action_space = _OBSERVATIONS[observations], _ACTIONS[actions]
        self.teams = (0,) * agents
        self.state_space = _VECTOR if agents > 1 else None

    def reset(self, seed: int) -> Step:
        self._random = np.random.default_rng(seed)
        self._ages = np.zeros(self.games, int)
        return Step.first(self._noise(self.observation_space, self.rows), self.rows, **self._team_parts(None))

    def step(self, actions: np.ndarray) -> Step:
        self._ages += 1
        terminated = self._random.random(self.games) < 0.1
        truncated = ~terminated & (self._ages == self.episode_limit)
        ended = terminated | truncated
        self._ages[ended] = 0

        obs, last = (self._noise(self.observation_space, self.rows) for _ in range(2))
        going_on = ~np.repeat(ended, len(self.teams))
        map_arrays(lambda old, new: old.__setitem__(going_on, new[going_on]), last, obs)
        return Step(
            obs,
            np.asarray(actions, np.float32).reshape(self.rows, -1).mean(axis=1) - 0.5,
            np.repeat(terminated, len(self.teams)),
            np.repeat(truncated, len(self.teams)),
            final_obs=last if ended.any() else None,
            **self._team_parts(ended),
        )

    def _team_parts(self, ended: np.ndarray | None) -> dict[str, Any]:
        if self.state_space is None:
            return {}
        state = self._noise(self.state_space, self.games)
        over = np.zeros(self.games, bool) if ended is None else ended
        parts = {"state": state, "alive": np.ones(self.rows, bool), "game_over": over}
        return parts | {"final_state": state.copy()} if over.any() else parts

    def _noise(self, space: Space, count: int) -> Observation:
        if isinstance(space, spaces.Dict):
            return {key: self._noise(each, count) for key, each in space.items()}
        low, high = bounds_of(space)
        if np.issubdtype(low.dtype, np.floating):
            return self._random.uniform(low, high, (count, *low.shape)).astype(space.dtype)
        return self._random.integers(low, high, (count, *low.shape), low.dtype, endpoint=True)
