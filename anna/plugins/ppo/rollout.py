"""A PPO rollout (the steps collected between two updates), and the advantages computed from it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from stable_baselines3.common.running_mean_std import RunningMeanStd

from anna import Observation, Step, map_arrays


class Decision(NamedTuple):
    """One step of a group of environment copies: observations, network outputs and sampled actions."""

    seen: Step
    outputs: np.ndarray
    draws: np.ndarray

    @property
    def steps(self) -> int:
        return len(self.draws) if self.seen.alive is None else int(np.count_nonzero(self.seen.alive))


class Experience(NamedTuple):
    """A rollout as flat arrays, with one entry for each step of a living agent."""

    obs: Observation
    outputs: np.ndarray
    draws: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray
    follows: np.ndarray | None = None  # if it is ordered by agent: the entry continues the one before it

    def prioritised(self, share: float, rng: np.random.Generator) -> "Experience":
        """Draw a share of the entries, in proportion to how far their advantages lie from the mean."""
        weights = np.abs(self.advantages - self.advantages.mean()) + 1e-9
        count = math.ceil(share * len(weights))
        # The least of these waits are a weighted sample without replacement.
        waits = rng.standard_exponential(len(weights), np.float32) / weights
        kept = np.argpartition(waits, count - 1)[:count]
        return Experience(*(map_arrays(lambda array: array.take(kept, axis=0), each) for each in self[:-1]))


class RewardScale:
    """Divides rewards by the running standard deviation of returns, so one tuning suits any reward scale."""

    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        self._spread = RunningMeanStd()
        self._returns = np.zeros(0, np.float32)

    def __call__(self, rewards: np.ndarray, ended: np.ndarray, alive: np.ndarray) -> np.ndarray:
        """Return the scaled rewards. Every array is indexed by time and agent."""
        if self._returns.shape != rewards[0].shape:
            self._returns = np.zeros_like(rewards[0])
        returns = np.empty_like(rewards)
        for t, carried in enumerate(self._gamma * ~ended):
            returns[t] = self._returns + rewards[t]
            self._returns = returns[t] * carried
        if np.isfinite(returns).all():  # keep NaN out of checkpoints; the update reports it
            self._spread.update(returns[alive].astype(np.float64))
        # Adding a tenth of the mean keeps the divisor away from 0 when returns hardly vary.
        scale = np.sqrt(self._spread.var + 0.01 * self._spread.mean**2)
        return rewards / np.float32(scale + 1e-8)

    def state_dict(self) -> dict[str, float]:
        return {name: float(getattr(self._spread, name)) for name in ("mean", "var", "count")}

    def load_state_dict(self, state: dict[str, float]) -> None:
        vars(self._spread).update(state)


@dataclass(frozen=True)
class Rollout:
    """The collected actions and their results, ordered by time and then by group of environment copies."""

    decisions: Sequence[Decision]
    outcomes: Sequence[Step]
    groups: int

    def experience(
        self,
        critic: Callable[[Observation], np.ndarray],
        gamma: float,
        gae_lambda: float,
        scale: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray] | None = None,
        *,
        by_agent: bool = False,
    ) -> Experience:
        """Return the rollout as training data, with advantages from generalised advantage estimation."""
        latest = self.outcomes[-self.groups :]
        rows = sum(len(step.reward) for step in latest)

        def by_time(arrays: list[np.ndarray]) -> np.ndarray:
            return np.concatenate(arrays).reshape(-1, rows)

        rewards = by_time([step.reward for step in self.outcomes])
        terminated = by_time([step.terminated for step in self.outcomes])
        ended = terminated | by_time([step.truncated for step in self.outcomes])
        alive = by_time([decision.seen.living for decision in self.decisions])
        if scale:
            rewards = scale(rewards, ended, alive)

        obs = _joined([decision.seen.obs for decision in self.decisions])
        values = critic(obs).reshape(-1, rows)
        following = np.vstack([values[1:], critic(_joined([step.obs for step in latest]))])
        following[ended] = 0
        if (cut_short := ended & ~terminated).any():
            following[cut_short] = critic(self._final_obs(cut_short))

        advantages = rewards + np.float32(gamma) * following - values
        carried = np.float32(gamma * gae_lambda) * ~ended
        for t in reversed(range(len(advantages) - 1)):
            advantages[t] += carried[t] * advantages[t + 1]

        outputs = np.concatenate([decision.outputs for decision in self.decisions])
        draws = np.concatenate([decision.draws for decision in self.decisions])
        columns = [obs, outputs, draws, advantages.ravel(), (advantages + values).ravel()]
        living = itemgetter(slice(None) if alive.all() else alive.ravel())
        if by_agent:
            columns.append(np.vstack([np.zeros(rows, bool), (alive & ~ended)[:-1]]).ravel())
            living = itemgetter(np.arange(alive.size).reshape(-1, rows).T[alive.T])
        return Experience(*(map_arrays(living, column) for column in columns))

    def successes(self) -> np.ndarray:
        """For each decision, whether it ended its episode with a success."""

        def of(step: Step) -> np.ndarray:
            by_game = np.zeros(1, bool) if step.success is None else step.success & step.ended
            return step.terminated & by_game.repeat(len(step.reward) // len(by_game))

        return np.concatenate([of(step) for step in self.outcomes])

    def transitions(self) -> tuple[Observation, Observation]:
        """The observations before and after each decision, with none from the next episode."""
        after = [step.obs if step.final_obs is None else step.final_obs for step in self.outcomes]
        return _joined([decision.seen.obs for decision in self.decisions]), _joined(after)

    def _final_obs(self, wanted: np.ndarray) -> Observation:
        by_outcome = wanted.reshape(len(self.outcomes), -1)
        found = np.flatnonzero(by_outcome.any(1)).tolist()
        return _joined([map_arrays(itemgetter(by_outcome[i]), self.outcomes[i].final_obs) for i in found])


def _joined(observations: list[Observation]) -> Observation:
    return map_arrays(lambda *arrays: np.concatenate(arrays), *observations)
