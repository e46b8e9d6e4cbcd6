"""A replay buffer of whole episodes, for recurrent networks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import Space

from anna.core.errors import InputError
from anna.core.step import Observation, Step
from anna.rl.replay.ring import Storage
from anna.rl.replay.steps import NOBODY, Replay, Transitions


class Histories(NamedTuple):
    """A batch of episodes for a recurrent network. `moments` selects the steps to return outputs for."""

    obs: Observation  # (time × episode, ...), padded to the longest episode's final observation
    actions: np.ndarray  # (time, episode, ...): the action after each observation
    moments: np.ndarray  # the rows of `obs` to evaluate, which exclude the padding


class EpisodeReplay:
    """A replay buffer of episodes, used like `Replay`. An episode can be sampled once it has ended.

    An episode is split every `longest` steps, so that a scene which never ends can be learnt too.
    """

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        capacity: int,
        *,
        gamma: float,
        n_steps: int = 1,
        longest: int = 1000,
        storage: Storage = "float32",
    ) -> None:
        self._replay = Replay(observation_space, action_space, capacity, gamma=gamma, storage=storage)
        self._gamma, self._n_steps, self._longest = gamma, n_steps, longest
        self._episodes = np.zeros((0, 2), np.int64)  # the first entry and the length of each finished episode
        self._in_play = np.zeros((0, 2), np.int64)  # the same pair for each agent's current episode

    def __len__(self) -> int:
        """Return the number of episodes that can be sampled."""
        return int(np.count_nonzero(self._episodes[:, 0] >= self._replay.ring.oldest))

    def check_room(self, rows: int, episode_limit: int | None) -> None:
        """Raise `InputError` if the buffer could overwrite an episode's start before the episode ends."""
        length = min(self._longest, episode_limit or self._longest)
        if (capacity := self._replay.ring.capacity) < (least := 2 * rows * (length + 1)):
            raise InputError(
                f"A replay buffer of {capacity:,} steps is too small for {rows:,} episodes at once, "
                f"of up to {length:,} steps.",
                f"Raise buffer_size to {least:,} or more, lower longest_episode, or lower num_envs.",
            )

    def begin(self, first: Step) -> None:
        self._keep(self._in_play)
        self._replay.begin(first)
        self._in_play = np.zeros((len(first.reward), 2), np.int64)

    def add(self, actions: np.ndarray, step: Step, rows: slice = slice(None)) -> None:
        in_play, entries = self._in_play[rows], self._replay.latest[rows]
        opening = in_play[:, 1] == 0
        in_play[opening, 0] = entries[opening]
        in_play[:, 1] += entries != NOBODY
        self._replay.add(actions, step, rows)
        over = step.terminated | step.truncated | (in_play[:, 1] == self._longest)
        if (over := over if step.alive is None else over | ~step.alive).any():
            self._keep(in_play[over])
            in_play[over] = 0

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        """Return a transition for each step of `count` episodes. Its observations are `Histories`."""
        ring = self._replay.ring
        self._keep(self._in_play[:0])
        firsts, lengths = self._episodes[rng.integers(len(self._episodes), size=count)].T
        numbers = np.empty((lengths.max() + 1, count), np.int64)
        numbers[0] = firsts
        following = ring["following"]
        for time in range(1, len(numbers)):
            numbers[time] = following[numbers[time - 1] % ring.capacity]
        rewards, terminated, actions = (
            ring.take(name, numbers) for name in ("reward", "terminated", "action")
        )

        times, episodes = np.nonzero(np.arange(len(numbers))[:, None] < lengths)
        ahead = times.copy()
        returns, discounts = np.zeros(len(times), np.float32), np.ones(len(times), np.float32)
        for _ in range(self._n_steps):
            is_real = ahead < lengths[episodes]
            returns += is_real * discounts * rewards[ahead, episodes]
            discounts[is_real] *= self._gamma * ~terminated[ahead, episodes][is_real]
            ahead += is_real
        obs = self._replay.read(numbers.ravel())
        now, later = (Histories(obs, actions, each * count + episodes) for each in (times, ahead))
        return Transitions(now, actions[times, episodes], returns, discounts, later)

    def state_dict(self) -> dict[str, Any]:
        episodes = torch.from_numpy(np.concatenate([self._episodes, self._in_play]))
        return {"steps": self._replay.state_dict(), "episodes": episodes}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the buffer. Episodes that were unfinished count as truncated."""
        self._replay.load_state_dict(state["steps"])
        self._keep(state["episodes"].numpy())

    def _keep(self, more: np.ndarray) -> None:
        episodes = np.concatenate([self._episodes, more])
        self._episodes = episodes[(episodes[:, 1] > 0) & (episodes[:, 0] >= self._replay.ring.oldest)]
