"""Adapts a scene to Stable-Baselines3's `VecEnv`."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from anna.core.scene import Scene
from anna.core.step import Observation, map_arrays
from anna.rl.errors import NotFiniteError
from anna.rl.precision import single, single_space


class SceneVecEnv(VecEnv):
    """A `VecEnv` with one environment for each agent. A dead agent's steps appear as empty episodes."""

    def __init__(self, scene: Scene, before_step: Callable[[], None] = lambda: None) -> None:
        self.scene = scene
        self.steps_taken = 0  # the number of living agents that acted in the last step
        self._before_step = before_step
        self._alive: np.ndarray | None = None
        self._next_seed = 0
        super().__init__(scene.rows, single_space(scene.observation_space), scene.action_space)

    def seed(self, seed: int | None = None) -> list[int | None]:
        seeds = list(super().seed(seed))
        self._next_seed = seeds[0] or 0
        return seeds

    def reset(self) -> Observation:
        step = self.scene.reset(self._next_seed)
        self._next_seed += self.scene.games
        self._alive = step.alive
        return map_arrays(single, step.obs)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions.astype(self.action_space.dtype, copy=False)

    def step_wait(self) -> VecEnvStepReturn:
        self._before_step()
        step = self.scene.step(self._actions)
        if not np.isfinite(step.reward).all():  # a deterministic policy would not notice
            raise NotFiniteError
        dones = step.terminated | step.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        obs = map_arrays(single, step.obs)
        # Only truncation requires final_obs.
        last = obs if step.final_obs is None else map_arrays(single, step.final_obs)
        for row in np.flatnonzero(dones):
            infos[row]["terminal_observation"] = map_arrays(itemgetter(row), last)
            infos[row]["TimeLimit.truncated"] = bool(step.truncated[row] and not step.terminated[row])
            if step.success is not None and step.ended[game := row // len(self.scene.teams)]:
                infos[row]["is_success"] = bool(step.success[game])

        acted, self._alive = self._alive, step.alive
        self.steps_taken = self.num_envs if acted is None else int(acted.sum())
        # Copy the rewards, since SB3 adds bootstrapped values to them in place.
        return obs, step.reward.copy(), dones if acted is None else dones | ~acted, infos

    def close(self) -> None:
        """Do nothing: the run closes the scene."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        value = None if attr_name == "render_mode" else getattr(self.scene.unwrapped, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.scene.unwrapped, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call the scene's method once. It must return None, or a sequence with a value for each agent."""
        answers = getattr(self.scene.unwrapped, method_name)(*args, **kwargs)
        return [None if answers is None else answers[row] for row in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
