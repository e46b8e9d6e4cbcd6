"""Checking a model that trained in a simulation against the real scene, and fine-tuning it there."""

import logging
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, get_args

from anna.core.config import Config
from anna.core.errors import InterruptError, as_anna_error
from anna.core.scene import Episodes, StandIn
from anna.core.seeds import Stream, stream_seed
from anna.training.evaluation.evaluator import evaluating
from anna.training.evaluation.scores import Score, falls_short, merit, score_of
from anna.training.evaluation.tracking import tracking
from anna.training.runs.monitor import Monitor
from anna.training.runs.run import FineTuningRun
from anna.training.runs.trainer import Trainer
from anna.training.scenes.opening import started_scene

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FineTuning:
    timesteps: int
    seconds: float
    kept: bool
    before: Score  # in the real scene


@dataclass(frozen=True)
class Verification:
    stand_in: Score | None = None  # the score in the simulation, before any fine-tuning
    real: Score | None = None  # the saved model's score in the real scene; None if unverified
    fine_tuning: FineTuning | None = None
    reason: str = ""  # why it is unverified
    mend: str = ""

    def to_json(self) -> dict[str, Any]:
        tuning = self.fine_tuning
        return {
            "verified": self.real is not None,
            "stand_in": self.stand_in.to_json() if self.stand_in else None,
            "real": self.real.to_json() if self.real else None,
            "fine_tuning": vars(tuning) | {"before": tuning.before.to_json()} if tuning else None,
            "reason": self.reason or None,
            "mend": self.mend or None,
        }


def verify(trainer: Trainer, config: Config, stand_in: StandIn) -> Verification:
    """Score the model in the real scene, and fine-tune if it does worse there. Only an interrupt raises."""
    result = Verification()
    try:
        config = config.with_settings({**trainer.model.manifest.pinned, "render": False})
        as_trained = config.with_settings(in_engine(config, trainer.model.manifest.engine))
        imitated, score = _check(trainer, as_trained, Stream.EVALUATE)
        result = Verification(stand_in=score)
        if stand_in.real is None:
            return replace(result, reason="The real scene cannot be opened here.", mend=stand_in.mend)

        config = config.with_settings(stand_in.real)
        real, score = _check(trainer, config, Stream.EVALUATE)
        result = replace(result, real=score)
        if not config.run.fine_tune_seconds or not falls_short(real, imitated):
            return result
        tuning, score = _fine_tune(trainer, config, score)
        return replace(result, real=score, fine_tuning=tuning)
    except InterruptError:
        raise
    except Exception as error:  # the model is already saved, and a failed check must not fail the run
        known = as_anna_error(error)
        if result.real:
            log.warning("Fine-tuning failed, so the model stays as it was trained. %s", known)
            return result
        return replace(result, reason="\n".join(filter(None, (known.cause, known.output))), mend=known.mend)


def in_engine(config: Config, engine: str | None) -> dict[str, Any]:
    """The override that keeps a scene in `engine` ("auto" would pick the real one), or {} if it has none."""
    field = config.request.registry.run_settings.model_fields.get("engine")
    return {"engine": engine} if field and engine in get_args(field.annotation) else {}


def _fine_tune(trainer: Trainer, config: Config, before: Score) -> tuple[FineTuning, Score]:
    model, time_limit = trainer.model, config.run.fine_tune_seconds
    log.info("The model does worse in %s. Fine-tuning there for up to %g s.", before.engine, time_limit)
    weights, steps = deepcopy(model.learner.weights()), model.manifest.timesteps
    seed, log_dir = stream_seed(config.run.seed, Stream.FINE_TUNE), trainer.folder.log_dir / "fine-tune"
    to_beat, after = merit(_check(trainer, config, Stream.SELECT)[0]), None
    try:
        with started_scene(config, model.selves, "train", seed, log_dir) as scene:
            most = max(steps, config.run.timesteps) if config.run.until_plateau else steps
            run = FineTuningRun(Monitor(scene), seed=seed, steps=steps, most=most, time_limit=time_limit)
            trainer.learn(run, checkpoints=False)
        if merit(_check(trainer, config, Stream.SELECT, "verify-tuned")[0]) > to_beat:
            after = _check(trainer, config, Stream.EVALUATE, "verify-tuned")[1]
    finally:
        if after is None:
            model.learner.load_weights(weights)
    return FineTuning(run.steps - steps, run.seconds, after is not None, before), after or before


def _check(trainer: Trainer, config: Config, stream: Stream, logs: str = "verify") -> tuple[Episodes, Score]:
    """Play in a fresh scene. One that has run for a while may be harder, if it keeps spawning things."""
    count, log_dir = config.run.verify_episodes, trainer.folder.log_dir / logs
    with evaluating(trainer.model, config, Stream.EVALUATE, log_dir, count) as evaluator:
        log.info("Checking the model over %s episodes (%s).", f"{count:,}", evaluator.scene.engine)
        with tracking("check", count):
            episodes, scene = evaluator.play(stream), evaluator.scene
        return episodes, replace(score_of(episodes, scene), coverage=scene.unwrapped.coverage())
