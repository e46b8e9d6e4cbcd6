"""A scene wrapper for training, which counts episodes, checks steps and times the scene."""

from functools import partial
from time import perf_counter

import numpy as np

from anna.core.errors import RunError
from anna.core.exports.feed_forward import FeedForward
from anna.core.learner import Policy
from anna.core.scene import Episodes, RolloutPlayer, Scene, SceneWrapper
from anna.core.step import PlayedRollout, Step
from anna.training.runs.recent import RecentEpisodes
from anna.training.runs.tally import DEFAULT_MAX_STEPS, Tally
from anna.training.scenes.step_checks import unlearnable


class SceneNumberError(RunError):
    """A scene gave NaN or infinity. The cause is a phrase that names the value."""


class Monitor(SceneWrapper):
    """Wraps a scene that its caller starts and closes. `close` and `start` here are only for restarts."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.seconds = 0.0  # spent waiting for the scene
        self.episodes = 0
        self.return_sum = 0.0
        self.first_step_at: float | None = None
        self._tally = Tally(self.games, len(self.teams))
        self._recent = RecentEpisodes(self.games)
        self._means: dict[str, float] = {}
        self._alive = np.ones(self.rows, bool)

    @property
    def unwrapped(self) -> Scene:
        return self._scene.unwrapped

    def reset(self, seed: int) -> Step:
        self.recent_means()  # these stand until the new episodes can replace them
        self._tally, self._recent = Tally(self.games, len(self.teams)), RecentEpisodes(self.games)
        first = self._scene.reset(seed)
        self._check(first, 0)
        return first

    def step(self, actions: np.ndarray) -> Step:
        began = self._begin()
        return self._count(self._scene.step(actions), 0, began)

    def send(self, actions: np.ndarray, group: int) -> None:
        began = self._begin()
        self._scene.send(actions, group)
        self.seconds += perf_counter() - began

    def receive(self, group: int) -> Step:
        began = perf_counter()
        return self._count(self._scene.receive(group), group, began)

    def rollout_player(self, policy: FeedForward) -> RolloutPlayer | None:
        play = self._scene.rollout_player(policy)
        return partial(self._play_rollout, play) if play else None

    def retire(self, games: np.ndarray) -> None:
        self._scene.retire(games)

    def evaluate(self, policy: Policy, episodes: int, seed: int, max_steps: int | None) -> Episodes | None:
        return self._scene.evaluate(policy, episodes, seed, max_steps)

    def recent_means(self) -> dict[str, float]:
        """The means of recent episodes. There are none until every copy of the game has finished one."""
        may_end = self._tally.lengths <= (self.episode_limit or DEFAULT_MAX_STEPS)
        if not (self._recent.unheard & may_end).any():
            self._means = self._recent.means(self.success_name)
        return self._means

    def assured_success(self) -> float:
        """The recent success rate, if every copy that is still in its first episode should fail it."""
        heard = 1 - float(self._recent.unheard.mean())
        return heard * self._recent.means(self.success_name).get(self.success_name, 0)

    def _begin(self) -> float:
        now = perf_counter()
        if self.first_step_at is None:
            self.first_step_at = now
        return now

    def _play_rollout(self, play: RolloutPlayer, policy: FeedForward, steps: int, seed: int) -> PlayedRollout:
        began = self._begin()
        played = play(policy, steps, seed)
        for step in played.outcomes:
            self._count(step, 0, began)
            began = perf_counter()
        return played

    def _count(self, step: Step, group: int, began: float) -> Step:
        first_game = group * self.games // self.group_count
        self._check(step, first_game * len(self.teams))
        self._tally.add(step, first_game)
        if len(ended := step.ended.nonzero()[0]):
            episodes = self._tally.finish(step, ended, first_game)
            self._recent.add(episodes, ended + first_game)
            self.episodes += len(ended)
            self.return_sum += float(episodes.returns.sum())
        self.seconds += perf_counter() - began
        return step

    def _check(self, step: Step, first_row: int) -> None:
        """Refuse NaN and infinity before they reach the weights or a replay buffer, which are then saved."""
        acted = self._alive[first_row : first_row + len(step.reward)]
        if fault := unlearnable(step, acted, first_row):
            raise SceneNumberError(fault)
        acted[:] = True if step.alive is None else step.alive
