"""A replay buffer of single steps from any number of agents, uniform or prioritised, with n-step returns.

An entry is one observation and what the agent did there. It links to the same agent's next entry, so no
observation is stored twice. With frame stacking, an entry holds only the newest frame.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import Space, spaces

from anna.core.errors import InputError
from anna.core.step import Observation, Step
from anna.rl.replay.ring import Column, ObservationColumns, Ring, Storage
from anna.rl.replay.sum_tree import SumTree

NOBODY = -1
_LEAST_PRIORITY = 1e-6
_LINKS = {
    "reward": Column(np.float32),
    "terminated": Column(bool),
    "following": Column(np.int64),  # the agent's next entry, or this entry if there is none
    "preceding": Column(np.int64),
    "priority": Column(np.float32),  # 0 for an entry that cannot be sampled
}


class Transitions(NamedTuple):
    """A batch of transitions. The TD target is `returns + discounts * value(next_obs)`."""

    obs: Observation
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    next_obs: Observation
    weights: np.ndarray | None = None  # importance weights, if drawn by priority
    numbers: np.ndarray | None = None  # the buffer's entry numbers, for `reprioritize`


class Replay:
    """A replay buffer. Call `begin` after each reset of the scene, and `add` with every later step.

    `alpha` is the priority exponent, and 0 samples uniformly. With `frame_stack`, the first axis of an
    observation holds frames, oldest first. `setting` is the name that error messages give the capacity.
    """

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        capacity: int,
        *,
        gamma: float,
        n_steps: int = 1,
        alpha: float = 0.0,
        frame_stack: bool = False,
        storage: Storage = "float32",
        setting: str = "buffer_size",
    ) -> None:
        self._gamma, self._n_steps, self._alpha, self._setting = gamma, n_steps, alpha, setting
        self._frames = 0
        if frame_stack:
            self._frames, observation_space = _split_stack(observation_space)
        self._observations = ObservationColumns(observation_space, storage)
        columns = {**self._observations.columns, "action": Column.of(action_space), **_LINKS}
        self.ring = Ring(capacity, columns, setting)
        self._tree = SumTree(capacity) if alpha else None
        self._top_priority = 1.0
        self._size = 0
        self.latest = np.zeros(0, np.int64)  # for each agent, the entry that awaits its action

    def __len__(self) -> int:
        """Return the number of transitions that can be sampled."""
        return self._size

    def begin(self, first: Step) -> None:
        """Truncate unfinished episodes, and start one for each agent in `first`, the result of a reset."""
        rows = len(first.reward)
        # In one step, an agent stores at most a final observation and the next episode's first frames.
        if self.ring.capacity < (least := rows * (self._n_steps + 2 * max(1, self._frames) + 1)):
            raise InputError(
                f"A replay buffer of {self.ring.capacity:,} steps is too small for {rows:,} agents at once.",
                f"Raise {self._setting} to {least:,} or more, or lower num_envs.",
            )
        self._admit_tails(self.latest[self.latest >= self.ring.oldest])
        self.latest = np.full(rows, NOBODY)
        living = np.flatnonzero(first.living)
        self.latest[living] = self._open(first.obs, living)

    def add(self, actions: np.ndarray, step: Step, rows: slice = slice(None)) -> None:
        """Store the actions of the agents in `rows`, and the step that followed. Dead agents are skipped."""
        ring, latest = self.ring, self.latest[rows]
        acted = latest != NOBODY
        entries = latest[acted]
        places = entries % ring.capacity
        ring["action"][places] = actions[acted]
        ring["reward"][places] = step.reward[acted]
        ring["terminated"][places] = step.terminated[acted]

        goes_on = acted & ~(step.terminated | step.truncated)
        if step.alive is not None:
            goes_on &= step.alive
        if not goes_on.all():
            self._close(latest, step, acted & ~goes_on)
        if len(continuing := np.flatnonzero(goes_on)):
            latest[continuing] = self._follow(latest[continuing], step.obs, continuing)
        if len(continuing) < len(latest):
            opening = np.flatnonzero(~goes_on if step.alive is None else step.alive & ~goes_on)
            latest[opening] = self._open(step.obs, opening)
        self._admit(self._back(entries, self._n_steps - 1))

    def sample(self, count: int, rng: np.random.Generator, beta: float = 1.0) -> Transitions:
        """Sample a batch. `beta` is the exponent of the importance weights, which are at most 1."""
        if not self._size:
            raise ValueError("the replay holds no transition yet")
        if self._tree is None:
            return self.transitions(self._draw_uniformly(count, rng))
        places = self._tree.draw(count, rng)
        weights = (self._tree.weights[places] / self._tree.least) ** -beta
        return self.transitions(self.ring.numbers_at(places))._replace(weights=weights.astype(np.float32))

    def transitions(self, numbers: np.ndarray) -> Transitions:
        """Return the transitions at the entries `numbers`, with rewards summed over up to `n_steps` steps."""
        ring, at = self.ring, numbers
        returns, discounts = np.zeros(len(at), np.float32), np.ones(len(at), np.float32)
        for _ in range(self._n_steps):
            places = at % ring.capacity
            following = ring["following"][places]
            returns += discounts * ring["reward"][places]
            discounts[following != at] *= self._gamma
            discounts[ring["terminated"][places]] = 0
            at = following
        actions = ring.take("action", numbers)
        return Transitions(self.read(numbers), actions, returns, discounts, self.read(at), None, numbers)

    def read(self, numbers: np.ndarray) -> Observation:
        if self._frames:
            stack = [numbers]
            for _ in range(1, self._frames):
                stack.append(self.ring.take("preceding", stack[-1]))
            numbers = np.stack(stack[::-1], axis=1)
        return self._observations.read(self.ring, numbers)

    def mean_reward(self) -> float:
        return float(self.ring["reward"][self.ring["priority"] > 0].mean())

    def reprioritize(self, batch: Transitions, errors: np.ndarray) -> None:
        """Set the priorities of the batch just drawn from its TD errors. A uniform buffer ignores this."""
        if self._tree is not None and batch.numbers is not None:
            priorities = np.abs(errors) + _LEAST_PRIORITY
            self._top_priority = max(self._top_priority, float(priorities.max()))
            self._set_priority(batch.numbers % self.ring.capacity, priorities)

    def state_dict(self) -> dict[str, Any]:
        latest = torch.from_numpy(self.latest.copy())
        return {"ring": self.ring.state_dict(), "latest": latest, "top_priority": self._top_priority}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore a saved buffer into this empty buffer. The two capacities may differ."""
        ring = self.ring
        ring.load_state_dict(state["ring"])
        self.latest, self._top_priority = state["latest"].numpy().copy(), state["top_priority"]
        numbers = np.arange(ring.oldest, ring.written)
        if self._frames:
            ring["priority"][numbers[self._back(numbers, self._frames - 1) == NOBODY] % ring.capacity] = 0
        places = np.flatnonzero(ring["priority"])
        self._set_priority(places, ring["priority"][places])
        self._size = len(places)

    def _close(self, latest: np.ndarray, step: Step, ended: np.ndarray) -> None:
        """End episodes. Only a truncated episode stores its last observation, to bootstrap from."""
        entries = latest[ended]
        if len(cut := np.flatnonzero(ended & ~step.terminated)):
            self._follow(latest[cut], step.obs if step.final_obs is None else step.final_obs, cut)
        self._admit_tails(entries)
        latest[ended] = NOBODY

    def _open(self, obs: Observation, rows: np.ndarray) -> np.ndarray:
        if not self._frames:
            return self._append(None, obs, rows)
        entries = self._append(None, obs[:, 0], rows)
        for frame in range(1, self._frames):
            entries = self._append(entries, obs[:, frame], rows)
        return entries

    def _follow(self, entries: np.ndarray, obs: Observation, rows: np.ndarray) -> np.ndarray:
        if not self._frames:
            return self._append(entries, obs, rows)
        stored = self.ring.take("obs", entries)
        if not np.array_equal(stored, obs[rows, -2].astype(stored.dtype, copy=False)):
            raise InputError(
                "frame_stack is set, but the observation's first axis is not its frames, oldest first.",
                "Turn frame_stack off.",
            )
        return self._append(entries, obs[:, -1], rows)

    def _append(self, preceding: np.ndarray | None, obs: Observation, rows: np.ndarray) -> np.ndarray:
        ring, oldest = self.ring, self.ring.oldest
        numbers = ring.claim(len(rows))
        if ring.oldest > oldest:
            self._forget(np.arange(oldest, ring.oldest))
        places = numbers % ring.capacity
        self._observations.write(ring, places, obs, rows)
        ring["reward"][places] = ring["terminated"][places] = 0
        ring["following"][places] = numbers
        ring["preceding"][places] = NOBODY if preceding is None else preceding
        if preceding is not None:
            ring["following"][preceding % ring.capacity] = numbers
        return numbers

    def _forget(self, numbers: np.ndarray) -> None:
        """Exclude from sampling the entries about to be overwritten, and the frame stacks that use them."""
        for _ in range(max(1, self._frames)):
            places = np.unique(numbers % self.ring.capacity) if self._frames else numbers % self.ring.capacity
            self._size -= int(np.count_nonzero(self.ring["priority"][places]))
            self._set_priority(places, 0.0)
            numbers = self.ring["following"][places]

    def _back(self, numbers: np.ndarray, steps: int) -> np.ndarray:
        """Return the entry `steps` steps before each of `numbers`, or NOBODY where none is stored."""
        for _ in range(steps):
            earlier = self.ring.take("preceding", numbers)
            numbers = np.where((numbers == NOBODY) | (earlier < self.ring.oldest), NOBODY, earlier)
        return numbers

    def _admit_tails(self, numbers: np.ndarray) -> None:
        for _ in range(self._n_steps):
            self._admit(numbers)
            numbers = self._back(numbers, 1)

    def _admit(self, numbers: np.ndarray) -> None:
        """Allow these entries to be sampled, if their outcome and all their stacked frames are stored."""
        ring = self.ring
        if self._frames:
            numbers = numbers[self._back(numbers, self._frames - 1) != NOBODY]
        numbers = numbers[numbers >= ring.oldest]
        places = numbers % ring.capacity
        stepped = (ring["following"][places] != numbers) | ring["terminated"][places]
        places = places[stepped & (ring["priority"][places] == 0)]
        self._size += len(places)
        self._set_priority(places, self._top_priority)

    def _set_priority(self, places: np.ndarray, priorities: Any) -> None:
        self.ring["priority"][places] = priorities
        if self._tree is not None and len(places):
            self._tree.set(places, self.ring["priority"][places].astype(np.float64) ** self._alpha)

    def _draw_uniformly(self, count: int, rng: np.random.Generator) -> np.ndarray:
        ring = self.ring
        numbers = rng.integers(ring.oldest, ring.written, count)
        while len(again := np.flatnonzero(ring.take("priority", numbers) == 0)):
            numbers[again] = rng.integers(ring.oldest, ring.written, len(again))
        return numbers


def _split_stack(space: Space) -> tuple[int, Space]:
    if not isinstance(space, spaces.Box) or len(space.shape) < 2 or space.shape[0] < 2:
        raise InputError("frame_stack is set, but the observation is not a stack of frames.", "Turn it off.")
    return space.shape[0], spaces.Box(space.low[0], space.high[0], dtype=space.dtype.type)
