"""The navigation task as a `Scene` (an environment), run in Godot or in anna's own simulator."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from anna.core.exports.feed_forward import FeedForward
from anna.core.scene import Episodes, Recording, RolloutPlayer, Scene
from anna.core.step import Step, join_steps
from anna.nav.episodes.behaviour import BehaviourMetrics, summarise
from anna.nav.episodes.controls import Controls, action_space
from anna.nav.episodes.coverage import coverage
from anna.nav.episodes.layout import NAVIGATION, Layout, observation_space
from anna.nav.pictures.trails import Trails
from anna.nav.settings import PilotSettings
from anna.nav.task import Task


class NavigationScene(Scene):
    """An environment where agents walk to goals. Subclasses add a `Task` per batch of agents to `tasks`."""

    def __init__(
        self, name: str, pilot: PilotSettings, *, judged: bool = False, layout: Layout = NAVIGATION
    ) -> None:
        self.name = name
        self.layout = layout
        self._judged = judged
        self.tasks: list[Task] = []
        self._pilot_settings = pilot
        self._controls: list[Controls] = []  # for each task in turn; `start` makes them if a subclass has not
        self._trails: Trails | None = None
        self.observation_space = observation_space(layout)
        self.action_space = action_space(pilot)

    @abstractmethod
    def open_tasks(self) -> None: ...

    def start(self) -> None:
        self.open_tasks()
        self._controls = self._controls or [Controls(self._pilot_settings, self.tasks[0].rules.level.view)]
        for task in self.tasks:
            pixels = task.rules.level.view.pixels
            task.behaviour = BehaviourMetrics(task.pilots.count, pixels) if self._judged else None
        self.group_count = len(self.tasks)
        self.games = sum(task.pilots.count for task in self.tasks)
        self.episode_limit = self.tasks[0].rules.episode_limit

    def reset(self, seed: int) -> Step:
        steps = [task.reset(seed + rows.start) for task, rows in zip(self.tasks, self.groups, strict=True)]
        if self._trails:
            self._trails.begin(self.tasks)
        return join_steps(steps)

    def send(self, actions: np.ndarray, group: int) -> None:
        self.tasks[group].send(self._controls[group % len(self._controls)](actions))

    def receive(self, group: int) -> Step:
        step = self.tasks[group].receive()
        if self._trails:
            self._trails.extend(self.tasks[group], step)
        return step

    def rollout_player(self, policy: FeedForward) -> RolloutPlayer | None:
        if self.engine != "twin" or self._judged or self._trails:
            return None
        from anna.nav.twin.rollouts import Rollouts, fits_in_kernel  # imported late, since it starts Warp

        return Rollouts(self.tasks, self._controls).play if fits_in_kernel(self.tasks, policy) else None

    def retire(self, games: np.ndarray) -> None:
        for task, rows in zip(self.tasks, self.groups, strict=True):
            task.active &= ~games[rows]

    def summarise(self, episodes: Episodes, common: Mapping[str, float]) -> Mapping[str, float]:
        return summarise(episodes, common)

    def coverage(self) -> Mapping[str, Any] | None:
        if not (self._judged and self.tasks):
            return None
        return coverage(self.tasks[0].rules.routes, np.any([task.stood_on for task in self.tasks], axis=0))

    def record(self) -> Recording:
        self._trails = Trails(f"{self.name}, in {self.engine}", self.tasks[0].rules)
        return self._trails

    def close(self) -> None:
        while self.tasks:
            self.tasks.pop().pilots.close()
