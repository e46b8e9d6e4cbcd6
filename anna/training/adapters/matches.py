"""Playing one team of each match in a scene whose agents declare teams, while opponents play the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Literal, Protocol

import numpy as np

from anna.core.learner import Policy, needs_of
from anna.core.scene import Player, Scene, SceneWrapper, SimpleScene, attributes_of
from anna.core.step import Observation, Step, map_arrays


@dataclass(eq=False)
class Rival:
    policy: Policy
    rating: float | None = None  # if it has one, a match against it changes the model's


class Rivals(Protocol):
    """Where a scene's opponents come from."""

    @property
    def rating(self) -> float | None:
        """The model's Elo rating, if it is being rated."""

    def draw(self, rng: np.random.Generator) -> Rival: ...

    def note(self, rival: Rival, score: float) -> None:
        """Hear how a match went: 1 if the model won, 0 if it lost, and 0.5 for a draw."""


class MatchScene(SceneWrapper, SimpleScene):
    """Exposes one team of each match. `rivals` is called once the scene has started.

    If the teams are alike, the model changes sides after every match. If not, it keeps to a side in each
    copy of the game, and the sides alternate between copies.
    """

    def __init__(self, scene: Scene, rivals: Callable[[Scene], Rivals], *, learns: bool) -> None:
        super().__init__(scene)
        self._make_rivals, self._learns = rivals, learns
        names = list(dict.fromkeys(seat.team for seat in scene.match_seats))
        self._team_of_seat = np.array([names.index(seat.team) for seat in scene.match_seats])
        self._team_count = len(names)
        self._are_alike = (
            len({tuple(s.policy for s in scene.match_seats if s.team == name) for name in names}) == 1
        )
        self._first_side = 0
        self.success_name = "win_rate"

    @property
    def unwrapped(self) -> Scene:
        return self._scene.unwrapped

    def start(self) -> None:
        self._scene.start()
        self._scene.selves = self.selves
        vars(self).update(attributes_of(self._scene), group_count=1, success_name="win_rate")
        self._matches = self._scene.games // len(self.match_seats)
        self._rivals = self._make_rivals(self._scene)
        self._take_sides(0)

    def obstacle_for(self, who: Literal["person", "script"]) -> str:
        return self._scene.obstacle_for(who)

    def player_for(self, who: Literal["person", "script"]) -> Player:
        inner = self._scene.player_for(who)
        if not inner.rows.all():  # keep to the team that can be played
            self._first_side = self._team_of_seat[inner.rows.argmax() % len(self.match_seats)]
            self._are_alike = False
            self._take_sides(0)
        return replace(inner, policy=_OwnRows(inner.policy, self), rows=inner.rows[self._own])

    def reset(self, seed: int) -> Step:
        self._rng = np.random.default_rng(seed)
        self._take_sides(seed if self._are_alike and not self.shows_window else 0)
        self._playing = [self._rivals.draw(self._rng) for _ in range(self._matches)]
        self._has_lost = np.zeros(self._matches, bool)
        self._latest = self._scene.reset(seed)
        self._starts = np.ones(self._scene.rows, bool)
        return Step.first(self._of_own(self._latest.obs), self.rows)

    def step(self, actions: np.ndarray) -> Step:
        everyone = np.empty((self._scene.rows, *actions.shape[1:]), actions.dtype)
        everyone[self._own] = actions
        for rival in dict.fromkeys(self._playing):
            its = ~self._own & np.repeat([each is rival for each in self._playing], len(self.match_seats))
            if its.any():
                everyone[its] = self._decide(rival.policy, its)
        self._latest = step = self._scene.step(everyone)
        self._starts = step.ended.copy()
        own = replace(
            step,
            reward=step.reward[self._own],
            terminated=step.terminated[self._own],
            truncated=step.truncated[self._own],
            final_obs=None if step.final_obs is None else self._of_own(step.final_obs),
            success=(step.ended & (False if step.success is None else step.success))[self._own],
            metrics=self._of_own(step.metrics),
        )
        if step.ended.any():
            self._end_matches(step)
            if self._rivals.rating is not None and not self._own.all():
                own.metrics = {**own.metrics, "elo": np.full(self.rows, self._rivals.rating)}
        own.obs = self._of_own(step.obs)
        return own

    def _take_sides(self, turn: int) -> None:
        self._sides = (self._first_side + turn + np.arange(self._matches)) % self._team_count
        self._seat()
        self.games = int(self._own.sum())

    def _seat(self) -> None:
        # With too few copies to give each team one, all teams learn at once.
        everyone = self._learns and not self._are_alike and self._matches < self._team_count
        self._own = (self._team_of_seat == self._sides[:, None]).ravel() | everyone

    def _of_own(self, arrays: Observation) -> Observation:
        return map_arrays(itemgetter(self._own), arrays)

    def _decide(self, policy: Policy, rows: np.ndarray) -> np.ndarray:
        if needs_of(policy) == "history":  # it keeps a state for each row, so it must see them all
            return policy.act(self._latest.obs, self._starts)[rows]
        return policy.act(map_arrays(itemgetter(rows), self._latest.obs), self._starts[rows])

    def _end_matches(self, step: Step) -> None:
        """A match is over when the episode of the model's first agent in it is."""
        own, ended = (each.reshape(self._matches, -1) for each in (self._own, step.ended))
        won = ended & (False if step.success is None else step.success.reshape(ended.shape))
        self._has_lost |= (won & ~own).any(1)
        for match in np.flatnonzero(ended[np.arange(self._matches), own.argmax(1)]).tolist():
            score = (1 + int(won[match, own[match]].any()) - int(self._has_lost[match])) / 2
            if not own[match].all():  # or else the rival had no part in it
                self._rivals.note(self._playing[match], score)
            self._playing[match], self._has_lost[match] = self._rivals.draw(self._rng), False
            self._starts.reshape(ended.shape)[match] = True
            if self._are_alike and ended[match].all() and not self.shows_window:
                self._sides[match] = (self._sides[match] + 1) % self._team_count
        self._seat()


class _OwnRows:
    """Narrows a policy that asks the game about all its agents to the model's team."""

    def __init__(self, policy: Policy, scene: MatchScene) -> None:
        self._policy, self._scene = policy, scene

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        scene = self._scene
        return self._policy.act(scene._latest.obs, scene._starts)[scene._own]
