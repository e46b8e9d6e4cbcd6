"""A scene wrapper for training, which counts episodes and measures the time spent in the scene."""

from collections import deque
from time import perf_counter

import numpy as np

from anna.core.learner import Policy
from anna.core.scene import Episodes, Scene, SceneWrapper, Step
from anna.training.runs.tally import Tally, episode_means, join_episodes

RECENT_EPISODES = 200


class Monitor(SceneWrapper):
    """Wraps a scene that its caller starts and closes. `close` and `start` here are only for restarts."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.seconds = 0.0  # spent waiting for the scene
        self.episodes = 0
        self.first_step_at: float | None = None
        self._tally = Tally(self.games, len(self.teams))
        self._recent: deque[Episodes] = deque()
        self._recent_count = 0

    @property
    def unwrapped(self) -> Scene:
        return self._scene.unwrapped

    def reset(self, seed: int) -> Step:
        self._tally = Tally(self.games, len(self.teams))
        return self._scene.reset(seed)

    def step(self, actions: np.ndarray) -> Step:
        began = self._begin()
        return self._count(self._scene.step(actions), 0, began)

    def send(self, actions: np.ndarray, group: int) -> None:
        began = self._begin()
        self._scene.send(actions, group)
        self.seconds += perf_counter() - began

    def receive(self, group: int) -> Step:
        began = perf_counter()
        return self._count(self._scene.receive(group), group * self.games // self.group_count, began)

    def retire(self, games: np.ndarray) -> None:
        self._scene.retire(games)

    def evaluate(self, policy: Policy, episodes: int, seed: int, max_steps: int | None) -> Episodes | None:
        return self._scene.evaluate(policy, episodes, seed, max_steps)

    def recent_means(self) -> dict[str, float]:
        return episode_means(join_episodes(self._recent), self.success_name) if self._recent else {}

    def _begin(self) -> float:
        now = perf_counter()
        if self.first_step_at is None:
            self.first_step_at = now
        return now

    def _count(self, step: Step, first_game: int, began: float) -> Step:
        self._tally.add(step, first_game)
        if len(ended := step.ended.nonzero()[0]):
            self._recent.append(self._tally.finish(step, ended, first_game))
            self.episodes += len(ended)
            self._recent_count += len(ended)
            while self._recent_count - len(self._recent[0].returns) >= RECENT_EPISODES:
                self._recent_count -= len(self._recent.popleft().returns)
        self.seconds += perf_counter() - began
        return step
