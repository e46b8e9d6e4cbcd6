"""A Gymnasium vector environment as a scene, in any of its autoreset modes."""

from typing import Any, cast

import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import iterate

from anna.core.errors import InputError
from anna.core.scene import Recording, SimpleScene
from anna.core.step import Observation, Step, map_arrays
from anna.training.adapters.filming import Camera, draws_frames
from anna.training.adapters.spaces import Actions, Observations, conversions


class VectorScene(SimpleScene):
    """Adapts a vector environment, resetting a finished copy in the same step where that is possible.

    Otherwise the copy spends its next step on the reset. It is marked not `alive`, so that step is not
    counted.
    """

    def __init__(self, env: VectorEnv, repeat: int) -> None:
        if repeat > 1:
            raise InputError(
                "A vector environment cannot repeat actions, as its games cannot wait for each other.",
                "Leave action_repeat at 1, or return a single environment for anna to copy.",
            )
        self._env = env
        self._observations = Observations(env.single_observation_space)
        self._actions = Actions(env.single_action_space)
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        if self._mode is AutoresetMode.NEXT_STEP and isinstance(env, SyncVectorEnv | AsyncVectorEnv):
            self._mode = AutoresetMode.DISABLED  # a reset by mask pre-empts their own autoreset
        self.observation_space, self.action_space = self._observations.space, self._actions.space
        self.about = conversions(self._observations, self._actions)
        self.games = env.num_envs
        self.episode_limit = env.spec.max_episode_steps if env.spec else None
        self.shows_window = env.render_mode == "human"
        self._camera: Camera | None = None

    def reset(self, seed: int) -> Step:
        first = Step.first(self._batch(self._env.reset(seed=seed)[0]), self.games)
        if self._camera:
            self._camera.roll()
        return first

    def step(self, actions: np.ndarray) -> Step:
        obs, reward, terminated, truncated, info = self._env.step(self._actions.for_env(actions))
        terminated, truncated = np.array(terminated, bool), np.array(truncated, bool)
        step = Step(self._batch(obs), np.array(reward, np.float32), terminated, truncated)
        ended = step.ended
        if self._camera:
            (self._camera.cut if ended[0] else self._camera.shoot)()
        if not ended.any():
            return step
        if self._mode is AutoresetMode.SAME_STEP:
            last = self._observations.batch([info["final_obs"][game] for game in np.flatnonzero(ended)])
            step.final_obs = map_arrays(lambda new, old: _replaced(new, ended, old), step.obs, last)
            info = info.get("final_info", {})
        elif self._mode is AutoresetMode.DISABLED:
            step.final_obs = step.obs
            step.obs = self._batch(self._env.reset(options={"reset_mask": ended})[0])
        else:
            step.final_obs, step.alive = step.obs, ~ended
        if "is_success" in info:
            step.success = np.array(info["is_success"], bool)
        return step

    def record(self) -> Recording | None:
        if not draws_frames(self._env):
            return None
        self._camera = Camera(self._env, lambda: cast(tuple, self._env.render())[0])
        return self._camera.film

    def close(self) -> None:
        self._env.close()

    def _batch(self, obs: Any) -> Observation:
        if self._observations.unchanged:
            return map_arrays(np.array, obs)
        return self._observations.batch(list(iterate(self._env.observation_space, obs)))


def _replaced(array: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    array = array.copy()
    array[rows] = values
    return array
