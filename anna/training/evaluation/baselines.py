"""Baseline policies to compare a model with: random actions, and the best constant action."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from gymnasium import Space

from anna.core.scene import Scene
from anna.core.spaces import bounds_of
from anna.core.step import Observation
from anna.training.evaluation.episodes import play_wave
from anna.training.evaluation.scores import merit
from anna.training.runs.tally import join_episodes

MOST_EPISODES = 8  # the most episodes for one candidate action in one round of the search
FINALISTS = 4


class RandomPolicy:
    """Picks actions uniformly at random, or from a standard normal in dimensions that are unbounded."""

    needs = "nothing"

    def __init__(self, space: Space, seed: int) -> None:
        self._space = space
        self._low, self._high = bounds_of(space)
        self._random = np.random.default_rng(seed)

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        low, high, shape = self._low, self._high, (len(starts), *self._low.shape)
        if not np.issubdtype(low.dtype, np.floating):
            return self._random.integers(low, high, shape, endpoint=True).astype(self._space.dtype)
        bounded = np.isfinite(low) & np.isfinite(high)
        actions = self._random.uniform(np.where(bounded, low, 0), np.where(bounded, high, 1), shape)
        if not bounded.all():
            actions = np.where(bounded, actions, self._random.normal(size=shape).clip(low, high))
        return actions.astype(self._space.dtype)


class ConstantPolicy:
    """Always takes the same action. Given several actions, it splits the batch evenly between them."""

    def __init__(self, actions: Sequence[np.ndarray] | np.ndarray) -> None:
        self._actions = np.asarray(actions)
        self.needs = "nothing" if len(actions) == 1 else "history"

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        return np.repeat(self._actions, len(starts) // len(self._actions), axis=0)


def best_constant_action(
    scene: Scene, budget: int, seed: int, max_steps: int | None, first_pass_steps: int | None = None
) -> np.ndarray:
    """Find the best action to repeat: try all, then retry the top few. Each pass has ~`budget` episodes.

    `first_pass_steps` cuts the episodes in which all actions are tried, where whole ones would take long.
    """
    candidates = candidate_actions(scene.action_space, limit=min(max(budget, 32), 128), seed=seed)
    for keep in (FINALISTS, 1):
        if len(candidates) > keep:
            episodes = min(max(budget // len(candidates), 1), MOST_EPISODES)
            cap = first_pass_steps if first_pass_steps and keep > 1 else max_steps
            merits = _merits(scene, candidates, episodes, seed, cap)
            seed += episodes * len(candidates)
            candidates = candidates[sorted(range(len(merits)), key=merits.__getitem__, reverse=True)[:keep]]
    return candidates[0]


def candidate_actions(space: Space, limit: int, seed: int) -> np.ndarray:
    """List all discrete actions, or a grid of continuous ones. Over `limit`, take the centre and a sample."""
    low, high = bounds_of(space)
    ends = list(zip(low.ravel().tolist(), high.ravel().tolist(), strict=True))
    axes: list[Sequence[float]]
    if np.issubdtype(low.dtype, np.floating):
        axes = [np.linspace(*_finite(*pair), 5 if low.size <= 2 else 3).tolist() for pair in ends]
    else:
        axes = [range(first, last + 1) for first, last in ends]
    if math.prod(map(len, axes)) <= limit:
        chosen = list(itertools.product(*axes))
    else:
        random = np.random.default_rng(seed)
        sample = (tuple(axis[int(random.integers(len(axis)))] for axis in axes) for _ in range(limit - 1))
        chosen = list(dict.fromkeys([tuple(axis[len(axis) // 2] for axis in axes), *sample]))
    return np.array(chosen, space.dtype).reshape(-1, *low.shape)


def _merits(
    scene: Scene, candidates: np.ndarray, episodes: int, seed: int, max_steps: int | None
) -> list[tuple[float, float]]:
    merits = []
    for action in candidates:
        if (own := scene.evaluate(ConstantPolicy([action]), episodes, seed, max_steps)) is None:
            break
        merits.append(merit(own))
    else:
        return merits

    owners = np.repeat(np.arange(len(candidates)), episodes)  # each game tries one candidate
    waves = []
    for done in range(0, len(owners), scene.games):
        wave = owners[done : done + scene.games]
        policy = ConstantPolicy(candidates[np.resize(wave, scene.games)])
        waves.append(play_wave(scene, policy, len(wave), seed + done, max_steps))
    played = join_episodes(waves)
    return [merit(played, owners == index) for index in range(len(candidates))]


def _finite(low: float, high: float) -> tuple[float, float]:
    return (
        low if math.isfinite(low) else min(-1, high - 2),
        high if math.isfinite(high) else max(1, low + 2),
    )
