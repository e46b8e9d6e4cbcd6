"""Trains a trial's model, and evaluates it under the same conditions as every other trial."""

import math
import os
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from anna.core.config import Config, Request
from anna.core.configuration.config_file import ConfigFile
from anna.core.configuration.layers import Layer
from anna.core.configuration.programs import program_variables
from anna.core.configuration.stage_keys import split_key
from anna.core.errors import RunError
from anna.core.listener import Listener, Progress
from anna.core.registry import Registry
from anna.core.seeds import Stream
from anna.sweeps.trials.jobs import TrialJob
from anna.training.courses.course import Course
from anna.training.courses.harness.metrics import measure, require_metrics
from anna.training.courses.plan import Plan, make_plan
from anna.training.courses.train import TrainResult
from anna.training.runs.unattended import carry_out
from anna.training.scenes.opening import open_scene, prepare

MODEL_FILE = "model.zip"
_ALWAYS_MEASURED = ("score", "mean_return", "mean_length")


def request_for(registry: Registry, settings: Mapping[str, Any]) -> Request:
    """Build a request from `settings` alone, plus environment variables that locate programs (Godot)."""
    variables = [names for key, names in program_variables(registry).items() if key not in settings]
    environ = {name: os.environ.get(name, "") for names in variables for name in names}
    return Request(registry, file=ConfigFile(), resumed=Layer("the sweep", settings), environ=environ)


def train_and_judge(job: TrialJob, folder: Path, on_look: Callable[[int, float], None]) -> dict[str, float]:
    registry = Registry(job.plugins)
    own = {"run_dir": str(folder), "model_out": str(folder / MODEL_FILE), "cpu_threads": job.threads}
    metrics: dict[str, float] = {}
    judge = _Judge(job, on_look)

    def plan_with(varied: Mapping[str, Any]) -> Plan:
        request = request_for(registry, {**job.settings, **varied, **own})
        plan = make_plan(request, job.command, trust_model=job.trust_model)
        if not job.looks:
            return plan
        # Listeners hear of each checkpoint, so all trials are evaluated after the same numbers of steps.
        every = math.ceil(sum(stage.run.timesteps for stage in plan.stages) / (job.looks + 1))
        request = replace(request, forced={"checkpoint_every": every})
        return make_plan(request, job.command, trust_model=job.trust_model)

    def work(course: Course) -> TrainResult:
        judge.follow(course, _judging_config(course, job.varied, plan_with))
        if job.metric not in _ALWAYS_MEASURED:
            require_metrics(judge.course, [job.metric], cut=True)
        course.train_stages()
        course.publish(course.plan.model_out)
        metrics.update(judge.measure(Stream.EVALUATE if job.is_final else Stream.SELECT))
        return TrainResult.of(course)

    carry_out(plan_with(job.varied), work, [judge])
    if job.metric not in metrics:
        raise RunError(f"No episode of its evaluation reported {job.metric}.")
    return metrics


def _judging_config(
    course: Course, varied: Mapping[str, Any], plan_with: Callable[[Mapping[str, Any]], Plan]
) -> Config:
    """The config to evaluate on: the last stage with unvaried scene settings, so rewards are comparable.

    Only settings that change the observation or action space keep the trial's values.
    """
    last = course.stages[-1]
    tables = ("opponent", "environment", last.scene.section or last.scene.name)
    of_scene = [key for key in varied if split_key(key)[1].partition(".")[0] in tables]

    def without(keys: list[str]) -> Config:
        kept = {key: value for key, value in varied.items() if key not in keys}
        return prepare(plan_with(kept).stages[-1])

    def fits(config: Config) -> bool:
        with open_scene(config, "train", 0, course.plan.folder.log_dir) as scene:
            return not course.model.manifest.misfit(scene)

    if not of_scene:
        return last
    if fits(unvaried := without(of_scene)):
        return unvaried
    return without([key for key in of_scene if fits(without([key]))])


class _Judge(Listener):
    """Evaluates a trial's model at the end, and during training, when it passes results to `on_look`."""

    def __init__(self, job: TrialJob, on_look: Callable[[int, float], None]) -> None:
        self._job, self._on_look = job, on_look
        self._last = 0

    def follow(self, course: Course, config: Config) -> None:
        """Choose the model to evaluate (that of `course`), and use `config` in place of its last stage."""
        self.course = copy(course)  # a shallow copy, which shares the model
        self.course.stages = [*course.stages[:-1], config]
        # Training sets these environment variables, and they must not affect a mid-training evaluation.
        self._exported = {name for each in course.stages for name in each.run.environment} - os.environ.keys()

    def measure(self, stream: Stream) -> dict[str, float]:
        removed = {name: os.environ.pop(name) for name in self._exported & os.environ.keys()}
        try:
            return measure(self.course, stream)
        finally:
            os.environ.update(removed)

    def on_progress(self, progress: Progress) -> None:
        due = progress.steps // (self.course.stages[-1].run.checkpoint_every or 1)
        if progress.phase == "train" and self._last < due <= self._job.looks:
            self._last = due
            if (value := self.measure(Stream.SELECT).get(self._job.metric)) is not None:
                self._on_look(due, value)
