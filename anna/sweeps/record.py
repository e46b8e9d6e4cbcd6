"""The contents of sweep.json: a sweep's settings, and the results of all its trainings."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from anna.sweeps.search.space import Dimension, as_text
from anna.sweeps.settings import SweepSettings
from anna.sweeps.trials.jobs import TrialJob

VERSION = 1
DEFAULTS = "defaults"


class Training(BaseModel):
    """One training in a sweep: a trial of the search, or a repeat of fixed settings with one seed."""

    name: str = Field(pattern=r"^[\w-]+$")  # also the name of its folder
    seed: int
    varied: dict[str, Any]
    status: Literal["running", "done", "pruned", "failed"] = "running"
    looks: dict[int, FiniteFloat] = {}
    metrics: dict[str, FiniteFloat] = {}
    seconds: FiniteFloat = 0.0
    cause: str = ""
    mend: str = ""


class SweepRecord(BaseModel):
    version: int = VERSION
    status: Literal["running", "finished", "interrupted", "failed"] = "running"
    scene: str  # of each stage, with commas between
    algo: str
    timesteps: int  # of each training
    episodes: int  # of each evaluation
    seed: int
    sweep: SweepSettings
    job: TrialJob  # the template for each training's job
    space: dict[str, Dimension]
    defaults: dict[str, Any]  # of the settings in the space, where they are known
    trials: list[Training] = []
    repeats: dict[str, list[Training]] = {}  # by the source of their settings: "defaults", or a trial

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        for each in self.trainings:
            if each.varied and each.varied.keys() != self.space.keys():
                raise ValueError(f"{each.name} has other settings than the space")
            if each.status == "done" and self.sweep.metric not in each.metrics:
                raise ValueError(f"{each.name} has no {self.sweep.metric}")
            if each.status == "pruned" and not each.looks:
                raise ValueError(f"{each.name} is pruned, but was never judged")
        return self

    @property
    def trainings(self) -> list[Training]:
        return [*self.trials, *(each for group in self.repeats.values() for each in group)]

    @property
    def sign(self) -> int:
        return 1 if self.sweep.direction == "max" else -1

    @property
    def ranking(self) -> list[Training]:
        done = [each for each in self.trials if each.status == "done"]
        return sorted(done, key=lambda each: -self.sign * each.metrics[self.sweep.metric])

    @property
    def winner(self) -> Training | None:
        """The best trial other than the one with the default settings, which may rank first by luck."""
        return next((each for each in self.ranking if each.varied), None)

    @property
    def repeated_seeds(self) -> range:
        if self.sweep.seeds:
            return range(self.seed, self.seed + self.sweep.seeds)
        return range(self.seed + 1, self.seed + 1 + self.sweep.confirm_seeds)

    def default_text(self, key: str) -> str:
        return "unset" if self.defaults.get(key) is None else as_text(self.defaults[key])

    def share_at(self, look: int) -> float:
        """The fraction of a training that is done at intermediate evaluation number `look`."""
        return look / (self.job.looks + 1)

    def value_of(self, training: Training) -> float | None:
        last = training.looks[max(training.looks)] if training.looks else None
        return training.metrics.get(self.sweep.metric, last)
