"""The reward that PPO maximises: the game's, and the signals that its settings add."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from gymnasium import Space

from anna import map_arrays
from anna.plugins.ppo.rollout import RewardScale, Rollout
from anna.plugins.ppo.settings import PPOSettings
from anna.plugins.ppo.signals import Curiosity, Likeness, Signal

_LONGEST_HORIZON = 1000


class Rewards:
    def __init__(self, settings: PPOSettings, observations: Space, seed: int) -> None:
        self._settings = settings
        self._scale = RewardScale(settings.gamma)
        self._horizon = settings.gamma / max(1 - settings.gamma, 1 / _LONGEST_HORIZON)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed + 1)
            self.likeness = Likeness(observations, settings.gamma) if settings.gail else None
            curiosity = Curiosity(observations, settings.gamma) if settings.curiosity else None
        self._signals: list[Signal] = [each for each in (self.likeness, curiosity) if each]
        self.metrics: dict[str, float] = {}

    def __call__(
        self,
        rollout: Rollout,
        progress: float,
        rng: np.random.Generator,
        rewards: np.ndarray,
        ended: np.ndarray,
        alive: np.ndarray,
    ) -> np.ndarray:
        """Return the rewards to learn from, in place of the game's. Arrays are indexed by time and agent."""
        settings = self._settings
        total = settings.game_reward * (
            self._scale(rewards, ended, alive) if settings.normalize_reward else rewards
        )
        if not self._signals:
            return total
        # Curiosity fades, so that the run ends with a policy for the task alone.
        weights = {Likeness.name: settings.gail, Curiosity.name: settings.curiosity * (1 - progress)}
        obs, following = (map_arrays(itemgetter(alive.ravel()), each) for each in rollout.transitions())
        for signal in self._signals:
            own = np.zeros_like(rewards)
            own[alive] = signal.rewards(obs, following, rng)
            self.metrics[f"train/{signal.name}_reward"] = float(np.abs(own[alive]).mean())
            if isinstance(signal, Likeness):
                # It pays for every step, so a success is paid as if play went on, or no agent would finish.
                own[rollout.successes().reshape(own.shape)] += signal.recorded_reward * self._horizon
            total = total + weights[signal.name] * signal.scale(own, ended, alive)
        return total

    def state_dict(self) -> dict[str, Any]:
        return {
            "reward_scale": self._scale.state_dict(),
            **{each.name: each.state_dict() for each in self._signals},
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._scale.load_state_dict(state["reward_scale"])
        for signal in self._signals:
            if signal.name in state:  # a later stage may add it
                signal.load_state_dict(state[signal.name])
