"""A replay buffer for teams. It stores cycles: one step of a whole team, with each agent at a fixed index."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space

from anna import InputError, Observation, Step
from anna.rl.replay import NOBODY
from anna.rl.replay.ring import Column, ObservationColumns, Ring, Storage
from anna.toolkit.spaces import space_from_json, space_to_json


class Cycles(NamedTuple):
    """A batch of team observations. Each row is one step of one team."""

    obs: Observation  # of living agents only, in the order of `alive`
    alive: np.ndarray  # indexed by row and agent
    state: Observation | None
    teams: np.ndarray  # the index of each row's team
    sizes: np.ndarray  # the starting size of each row's team


class TeamTransitions(NamedTuple):
    now: Cycles
    actions: np.ndarray  # of living agents only
    rewards: np.ndarray  # the team's total reward divided by its starting size
    goes_on: np.ndarray  # false where the team's episode terminated
    following: Cycles  # the next step, only for the rows where `goes_on` is true


class TeamReplay:
    """A replay buffer of `capacity` single-agent steps. Call `fit` with the scene's teams first."""

    def __init__(self, observation_space: Space, capacity: int, storage: Storage = "float32") -> None:
        self._capacity, self._storage = capacity, storage
        self._observations = ObservationColumns(observation_space, storage)
        self._layout: dict[str, Any] = {}

    def __len__(self) -> int:
        return int(np.count_nonzero(self._cycles["stepped"]))

    def fit(self, teams: Sequence[int], state_space: Space | None) -> None:
        """Allocate the buffer for these teams and this state space. If either has changed, it is emptied."""
        state = None if state_space is None else space_to_json(state_space)
        layout = {"teams": list(map(int, teams)), "state": state}
        if layout == self._layout:
            return
        self._layout, self._agents = layout, len(teams)
        members = [np.flatnonzero(np.equal(teams, team)) for team in dict.fromkeys(teams)]
        self._sizes = np.array([len(each) for each in members])
        slots = int(self._sizes.max())
        self._filled = np.arange(slots) < self._sizes[:, None]
        self._members = np.stack([np.resize(each, slots) for each in members])
        self._states = None if state_space is None else ObservationColumns(state_space, self._storage)
        columns = {
            "seen": Column(np.int64, (slots,)),  # entries of `_seen`, or NOBODY for the dead
            "actions": Column(np.int64, (slots,)),
            "team": Column(np.int64),
            "reward": Column(np.float32),
            "following": Column(np.int64),  # NOBODY if the episode terminated
            "stepped": Column(bool),
            **(self._states.columns if self._states else {}),
        }
        # A cycle has at most `slots` observations, so it is overwritten no later than they are.
        self._seen = Ring(self._capacity, self._observations.columns)
        self._cycles = Ring(max(1, self._capacity // slots), columns)

    def begin(self, first: Step) -> None:
        self._latest = np.full((len(first.reward) // self._agents, len(self._sizes)), NOBODY)
        if self._cycles.capacity < 4 * self._latest.size:
            raise InputError(
                f"A replay buffer of {self._capacity:,} steps is too small for {len(first.reward):,} agents.",
                f"Raise buffer_size to {4 * len(self._latest) * self._members.size:,} or more.",
            )
        self._latest[:] = self._append(first.obs, first.state, self._by_slot(first.living))

    def add(self, actions: np.ndarray, step: Step, rows: slice = slice(None)) -> None:
        """Store the actions of `rows`, which cover whole environment copies, and the step that followed."""
        first = (rows.start or 0) // self._agents
        latest = self._latest[first : first + len(step.ended)]
        acted, over = latest != NOBODY, step.ended[:, None, None]
        alive = self._by_slot(step.living)
        following = self._append(step.obs, step.state, alive)
        bootstraps = following
        if over.any():  # `following` starts a new episode here, so truncated agents bootstrap from final_obs
            cut = self._by_slot(step.truncated & ~step.terminated) & over
            bootstraps = np.where(
                over[..., 0], self._append(step.final_obs, step.final_state, cut), following
            )

        cycles, places = self._cycles, latest[acted] % self._cycles.capacity
        cycles["actions"][places] = self._by_slot(actions)[acted]
        cycles["reward"][places] = (self._by_slot(step.reward).sum(2) / self._sizes)[acted]
        cycles["following"][places] = bootstraps[acted]
        cycles["stepped"][places] = True
        latest[:] = following

    def sample(self, count: int, rng: np.random.Generator) -> TeamTransitions:
        return self.transitions(rng.choice(self.numbers(), count))

    def numbers(self) -> np.ndarray:
        """Return the entry numbers of the stored team steps that can be sampled."""
        return self._cycles.numbers_at(np.flatnonzero(self._cycles["stepped"]))

    def transitions(self, numbers: np.ndarray) -> TeamTransitions:
        now, following = self._read(numbers), self._cycles.take("following", numbers)
        goes_on = following != NOBODY
        actions = self._cycles.take("actions", numbers)[now.alive]
        rewards = self._cycles.take("reward", numbers)
        return TeamTransitions(now, actions, rewards, goes_on, self._read(following[goes_on]))

    def state_dict(self) -> dict[str, Any]:
        return {"layout": self._layout, "seen": self._seen.state_dict(), "cycles": self._cycles.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        layout = state["layout"]
        self.fit(layout["teams"], layout["state"] and space_from_json(layout["state"]))
        self._seen.load_state_dict(state["seen"])
        self._cycles.load_state_dict(state["cycles"])

    def _by_slot(self, by_row: np.ndarray) -> np.ndarray:
        """Reshape per-agent values to (environment copy, team, agent), padding smaller teams with zeros."""
        return by_row.reshape(-1, self._agents)[:, self._members] * self._filled

    def _append(self, obs: Observation, state: Observation | None, alive: np.ndarray) -> np.ndarray:
        """Store each team's observations, and return the entry numbers. A team with no agents gets NOBODY."""
        numbers = np.full(alive.shape[:2], NOBODY)
        games, teams = np.nonzero(alive.any(2))
        if not len(games):
            return numbers
        living = alive[games, teams]
        rows = (games[:, None] * self._agents + self._members[teams])[living]
        seen = np.full(living.shape, NOBODY)
        seen[living] = self._seen.claim(len(rows))
        self._observations.write(self._seen, seen[living] % self._seen.capacity, obs, rows)

        cycles = self._cycles
        numbers[games, teams] = cycles.claim(len(games))
        places = numbers[games, teams] % cycles.capacity
        cycles["seen"][places], cycles["team"][places], cycles["stepped"][places] = seen, teams, False
        if self._states:
            self._states.write(cycles, places, state, games)
        return numbers

    def _read(self, numbers: np.ndarray) -> Cycles:
        seen, teams = self._cycles.take("seen", numbers), self._cycles.take("team", numbers)
        alive = seen != NOBODY
        state = self._states.read(self._cycles, numbers) if self._states else None
        return Cycles(
            self._observations.read(self._seen, seen[alive]), alive, state, teams, self._sizes[teams]
        )
