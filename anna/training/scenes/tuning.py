"""`probe --tune`: short training measurements, to find the batch size that suits this machine."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from time import monotonic
from typing import Any

from anna.core.config import Config, Request
from anna.core.errors import InputError, RunError
from anna.core.seeds import Stream, stream_seed
from anna.training.models.model import Model
from anna.training.runs.monitor import Monitor
from anna.training.runs.run import TrainingRun
from anna.training.scenes.opening import configure, one_job, open_scene, start_scene

log = logging.getLogger(__name__)

_LEAST_GAIN = 0.1  # a smaller gain counts as noise, however steady the measurements were
# This ratio to the current settings is a limit: rarer updates cost more in learning than they gain in speed.
_MOST_STEPS_PER_UPDATE = 1.25
_MOST_DOUBLINGS = 3
_WARM_UP_SHARE = 0.1
_LONGER = 3
_PATIENCE = 15  # no measurement begins after this many times the length of one


@dataclass(frozen=True, kw_only=True)
class Measurement:
    settings: Mapping[str, int]  # the batch-size settings that the scene actually used
    engine: str
    agents: int
    steps_per_second: float
    noise: float  # the speed gap between the measurement's two halves, as a fraction of their mean
    learning_share: float  # the fraction of the time spent on gradient updates
    steps_per_update: float | None  # None if it was too short for a whole update
    verdict: str = "present"


@dataclass(frozen=True, kw_only=True)
class TuneResult:
    scene: str
    algo: str
    trials: list[Measurement]  # the present settings first
    best: Measurement
    out_of_time: bool

    @property
    def changes(self) -> dict[str, int]:
        return dict(self.best.settings.items() - self.trials[0].settings.items())

    def to_json(self) -> dict[str, Any]:
        return {
            "scene": self.scene,
            "algo": self.algo,
            "engine": self.best.engine,
            "settings": dict(self.best.settings),
            "changed": bool(self.changes),
            "steps_per_second": self.best.steps_per_second,
            "gain": self.best.steps_per_second / self.trials[0].steps_per_second - 1,
            "out_of_time": self.out_of_time,
            "trials": [vars(measured) for measured in self.trials],
        }


def tune(request: Request, seconds: float) -> TuneResult:
    """Find the fastest batch settings: double each while that is faster, or else try halving it."""
    config = configure(request)
    if (key := request.registry.switched_to_attach(config.run)) or config.run.render:
        flag = f"--no-{key}" if key else "--render"
        raise InputError("--tune starts games of many sizes, with no window.", f"Leave out {flag}.")
    with one_job():
        search = _Search(config, seconds)
        for knob in search.best.settings:
            if not search.climb(knob, 2):
                search.climb(knob, 0.5)
    return TuneResult(
        scene=config.scene.name,
        algo=config.algorithm.name,
        trials=search.measurements,
        best=search.best,
        out_of_time=search.out_of_time,
    )


def verdict_on(measured: Measurement, best: Measurement, present: Measurement) -> str:
    """Return "faster" if a measurement should replace the best so far, or else the reason why not."""
    gain = measured.steps_per_second / best.steps_per_second - 1
    if abs(gain) <= max(_LEAST_GAIN, measured.noise, best.noise):
        return "within noise"
    if gain < 0:
        return "slower"
    if measured.agents <= present.agents:
        return "faster"
    if present.steps_per_update is None:
        return "too short to tell"
    rarer = (measured.steps_per_update or math.inf) > _MOST_STEPS_PER_UPDATE * present.steps_per_update
    return "learns less often" if rarer else "faster"


class _Search:
    def __init__(self, config: Config, seconds: float) -> None:
        self._config = config
        self._seconds = seconds
        self.measurements: list[Measurement] = []
        present = self._try({})
        if present and present.steps_per_update is None:
            self._seconds *= _LONGER
            log.info("That was too short for a whole update, so each measurement gets %g s.", self._seconds)
            present = self._try({})
        assert present
        self.best = present
        self.measurements.append(present)
        self.out_of_time = False
        self._deadline = monotonic() + max(_PATIENCE * self._seconds, 30)  # the first try may have compiled

    def climb(self, knob: str, factor: float) -> bool:
        """Multiply a setting by `factor` for as long as that is faster. Returns whether it ever was."""
        before = self.best
        for _ in range(_MOST_DOUBLINGS):
            if (size := int(self.best.settings[knob] * factor)) < 1:
                break
            if monotonic() > self._deadline:
                self.out_of_time = True
                break
            try:
                measured = self._try({**self.best.settings, knob: size})
            except (InputError, RunError) as error:  # too large for the setting, or for the machine
                log.info("%s = %d does not work: %s", knob, size, error.cause)
                break
            if measured is None:
                break
            measured = replace(measured, verdict=verdict_on(measured, self.best, self.measurements[0]))
            self.measurements.append(measured)
            if measured.verdict != "faster":
                break
            self.best = measured
        return self.best is not before

    def _try(self, settings: Mapping[str, int]) -> Measurement | None:
        """Measure training speed with `settings`. None if the scene caps them to a size already measured."""
        config = self._config.with_settings(settings)
        seed = stream_seed(config.run.seed, Stream.TRAIN)
        with open_scene(config, "train", seed) as scene:
            model = Model.untrained(config, scene)
            start_scene(scene, model.selves)
            knobs = dict(scene.knobs) or {"num_envs": scene.games}
            if any(knobs == measured.settings for measured in self.measurements):
                return None
            log.info("Trying %s.", ", ".join(f"{key} = {value}" for key, value in knobs.items()))
            runs = []
            for share in (_WARM_UP_SHARE, 0.5, 0.5):
                model.selves.run = run = _MeasuredRun(Monitor(scene), seed, config, share * self._seconds)
                model.learner.learn(run.scene, run)
                runs.append(run)
            halves = [run.snapshot() for run in runs[1:]]
            speeds = [half.steps_per_second for half in halves]
            updates = sum(run.updates for run in runs[1:])
            return Measurement(
                settings=knobs,
                engine=scene.engine,
                agents=scene.rows,
                steps_per_second=fmean(speeds),
                noise=abs(speeds[0] - speeds[1]) / fmean(speeds),
                learning_share=fmean(half.time_shares["learning"] for half in halves),
                steps_per_update=sum(run.updated_at for run in runs[1:]) / updates if updates else None,
            )


class _MeasuredRun(TrainingRun):
    """A training run that stops after `time_limit` seconds. It counts each `tick(0)` as one update."""

    def __init__(self, scene: Monitor, seed: int, config: Config, time_limit: float) -> None:
        super().__init__(scene, seed=seed, steps=0, total_steps=config.run.timesteps)
        self.updates = self.updated_at = 0  # without the last update, which the time limit may cut short
        self._time_limit = time_limit

    @property
    def remaining(self) -> int:
        return 0 if self.steps and self.seconds >= self._time_limit else super().remaining

    def tick(self, steps: int, metrics: Mapping[str, float] | None = None) -> None:
        if not steps and self.remaining:
            self.updates, self.updated_at = self.updates + 1, self.steps
        super().tick(steps, metrics)
