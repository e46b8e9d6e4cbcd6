"""`anna train` and `anna curriculum`: train one model through its stages, then save and verify it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from anna.core.listener import Listener
from anna.core.seeds import Stream
from anna.training.courses.course import Course
from anna.training.courses.plan import Plan
from anna.training.evaluation.scores import Score, score_of
from anna.training.evaluation.verification import Verification
from anna.training.runs.run_folder import scene_names
from anna.training.runs.unattended import carry_out

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StageResult:
    scene: str
    score: Score  # of the final model

    def to_json(self) -> dict[str, Any]:
        return {"scene": self.scene} | self.score.to_json()


@dataclass(frozen=True, kw_only=True)
class TrainResult:
    run_dir: Path
    model: Path
    scene: str  # of each stage, with commas between
    algo: str
    engine: str | None  # of the last stage
    timesteps: int  # of the whole run
    seconds: float  # training time in this call, without the start-up of each stage
    steps_per_second: float
    resumed_from: int
    training_means: dict[str, float]  # over the last episodes
    started_from: str | None = None  # a model's name or path; None if from scratch
    stopped_early: bool = False  # `until_plateau` ended the last stage
    out_of_time: bool = False
    verification: Verification | None = None
    stages: list[StageResult] = field(default_factory=list)

    @classmethod
    def of(cls, course: Course, **outcome: Any) -> Self:
        plan, manifest = course.plan, course.model.manifest
        return cls(
            run_dir=plan.folder.path.absolute(),
            model=plan.model_out.absolute(),
            scene=scene_names(plan.stages),
            algo=manifest.algo,
            engine=manifest.engine,
            timesteps=plan.resumed_from + course.trained_steps,
            seconds=course.seconds,
            steps_per_second=course.trained_steps / course.seconds if course.seconds else 0.0,
            resumed_from=plan.resumed_from,
            training_means=manifest.training_means,
            started_from=course.position.started_from,
            stopped_early=bool(course.stopped_early),
            out_of_time=course.out_of_time,
            **outcome,
        )

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "run_dir": str(self.run_dir),
            "model": str(self.model),
            "verification": self.verification.to_json() if self.verification else None,
            "stages": [stage.to_json() for stage in self.stages],
        }


def train(plan: Plan, listeners: Iterable[Listener] = ()) -> TrainResult:
    return carry_out(plan, _train, listeners)


def _train(course: Course) -> TrainResult:
    plan = course.plan
    course.train_stages()
    if course.has_nothing_new:
        course.warn_if_stale()
        path, steps = plan.folder.path, f"{course.steps:,}"
        if why := course.stopped_early:
            log.info("%s stopped at step %s, since %s. Give --timesteps to go on.", path, steps, why)
        else:
            log.info("%s has done its %s steps. Raise --timesteps to go on.", path, steps)
        return TrainResult.of(course)
    course.publish(plan.model_out)
    if verification := course.verify(course.position.stage):
        course.publish(plan.model_out)
    stages = score_stages(course) if plan.job == "curriculum" else []
    return TrainResult.of(course, verification=verification, stages=stages)


def score_stages(course: Course) -> list[StageResult]:
    """Score the final model on every stage, which shows whether it has forgotten earlier stages."""
    results = []
    for index, config in enumerate(course.stages):
        with course.evaluating(index, Stream.EVALUATE) as evaluator:
            log.info("Evaluating on %s (%s).", config.scene.name, evaluator.scene.engine)
            score = score_of(evaluator.play(Stream.EVALUATE), evaluator.scene)
            results.append(StageResult(config.scene.name, score))
    return results
