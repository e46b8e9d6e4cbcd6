"""Implementations of `anna.Run`: an algorithm's view of the training run during one call of `learn`."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic, perf_counter
from typing import Any

from anna.core.listener import Progress
from anna.training.runs.monitor import Monitor


class TrainingRun:
    """Counts steps and time from `steps` up to `until`, within a whole run of `total_steps`."""

    phase = "train"
    deadline = math.inf  # on the monotonic clock

    def __init__(
        self, scene: Monitor, *, seed: int, steps: int, total_steps: int, until: int | None = None
    ) -> None:
        self.scene = scene
        self.seed = seed
        self.steps = steps
        self.total_steps = total_steps
        self.stage_steps = total_steps
        self.at_safe_point: Callable[[], None] = lambda: None
        self._first_steps = steps
        self._until = total_steps if until is None else until
        self._created_at = self._ticked_at = perf_counter()
        self._timed = {"inference": 0.0, "learning": 0.0}
        self.metrics: dict[str, float] = {}

    @property
    def progress(self) -> float:
        return min(1.0, self.steps / self.total_steps)

    @property
    def remaining(self) -> int:
        return 0 if monotonic() >= self.deadline else max(0, self._until - self.steps)

    @property
    def seconds(self) -> float:
        """The seconds from the first step to the latest call of `tick`."""
        began = self.scene.first_step_at or self._created_at  # the learner may play `scene.unwrapped`
        return max(0.0, self._ticked_at - began)

    def tick(self, steps: int, metrics: Mapping[str, float] | None = None) -> None:
        self.steps += int(steps)
        self._ticked_at = perf_counter()
        if metrics:
            self.metrics.update(metrics)
        self.at_safe_point()

    @contextmanager
    def timed(self, phase: str) -> Iterator[None]:
        began, in_scene = perf_counter(), self.scene.seconds
        try:
            yield
        finally:
            self._timed[phase] += perf_counter() - began - (self.scene.seconds - in_scene)

    def snapshot(self, *, final: bool = False) -> Progress:
        spent = {"scene": self.scene.seconds, **self._timed}
        whole = max(self.seconds, sum(spent.values()))
        return Progress(
            phase=self.phase,
            final=final,
            steps=self.steps,
            total_steps=self.total_steps,
            seconds=self.seconds,
            steps_per_second=(self.steps - self._first_steps) / self.seconds if self.seconds else 0.0,
            episodes=self.scene.episodes,
            return_sum=self.scene.return_sum,
            time_shares={name: seconds / whole if whole else 0.0 for name, seconds in spent.items()},
            episode_means=self.scene.recent_means(),
            learner_metrics={name: float(value) for name, value in self.metrics.items()},
        )


class StageRun(TrainingRun):
    """The run of one stage. It ends early at `deadline`, or when recent success reaches `success_target`."""

    def __init__(
        self, scene: Monitor, *, stage_steps: int, success_target: float | None, deadline: float, **rest: Any
    ) -> None:
        super().__init__(scene, **rest)
        self.stage_steps = stage_steps
        self.seems_to_succeed = False
        self._success_target = success_target
        self._deadline = deadline
        self._out_of_time = False
        self._judged: Mapping[str, float] | None = None
        # Checking success discards the running episodes, so checks get rarer as the stage goes on.
        self._look_at = self.steps + max(stage_steps // 20, (stage_steps - self.remaining) // 2)

    @property
    def remaining(self) -> int:
        return 0 if self.seems_to_succeed or self._out_of_time else super().remaining

    def tick(self, steps: int, metrics: Mapping[str, float] | None = None) -> None:
        self._out_of_time = monotonic() >= self._deadline
        if self._success_target and self.steps >= self._look_at and self.remaining:
            self._look_at = self.steps + self.stage_steps // 100
            self.seems_to_succeed = self.scene.assured_success() >= self._success_target
        super().tick(steps, metrics)

    def pause_at(self, until: int, seed: int, judged: Mapping[str, float]) -> None:
        """Make the next call of `learn` one of several, which reports the episode means `judged`.

        Its own means would mislead, since each call starts new episodes, and long ones never end.
        """
        self._until, self.seed, self._judged = until, seed, judged

    def snapshot(self, *, final: bool = False) -> Progress:
        progress = super().snapshot(final=final)
        if self._judged is None:
            return progress
        return replace(progress, episode_means=self._judged, from_check=True, final=False)


class FineTuningRun(TrainingRun):
    """A fine-tuning run. It lasts at most `most` steps after the first `steps`, and `time_limit` seconds."""

    phase = "fine-tune"

    def __init__(self, scene: Monitor, *, seed: int, steps: int, most: int, time_limit: float) -> None:
        super().__init__(scene, seed=seed, steps=steps, total_steps=steps + most)
        self._time_limit = time_limit

    @property
    def progress(self) -> float:
        """Always 0.8, so that a decaying schedule gives a small learning rate that is not yet zero."""
        return 0.8

    @property
    def remaining(self) -> int:
        return 0 if self.seconds >= self._time_limit else super().remaining
