"""Copies of a Gymnasium environment as a scene."""

from collections.abc import Callable
from copy import deepcopy

import gymnasium as gym
import numpy as np

from anna.core.step import Step
from anna.training.adapters.copies import CopiesScene


class EnvScene(CopiesScene):
    def __init__(self, first: gym.Env, make: Callable[[], gym.Env], games: int, repeat: int) -> None:
        super().__init__(first, make, games, repeat)
        limit = first.spec.max_episode_steps if first.spec else None
        self._describe(first.observation_space, first.action_space, limit)

    def reset(self, seed: int) -> Step:
        seen = [env.reset(seed=seed + game)[0] for game, env in enumerate(self.envs)]
        return Step.first(self._observations.batch(seen), self.games)

    def step(self, actions: np.ndarray) -> Step:
        rewards = np.zeros(self.games, np.float32)
        terminated, truncated = np.zeros((2, self.games), bool)
        seen, last_seen, successes = [], [], []
        for game, (env, action) in enumerate(zip(self.envs, self._actions.for_env(actions), strict=True)):
            for _ in range(self._repeat):
                obs, reward, terminated[game], truncated[game], info = env.step(action)
                rewards[game] += reward
                if ended := terminated[game] or truncated[game]:
                    obs = deepcopy(obs)  # the reset may write to the same array
                    break
            successes.append(info.get("is_success"))
            last_seen.append(obs)
            seen.append(env.reset()[0] if ended else obs)

        final_obs = self._observations.batch(last_seen) if (terminated | truncated).any() else None
        obs = self._observations.batch(seen)
        return Step(obs, rewards, terminated, truncated, final_obs, self._success(successes))
