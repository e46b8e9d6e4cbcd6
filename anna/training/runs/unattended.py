"""Supervising a whole training command: its folder, speed check, time limit, interruptions and retries."""

import logging
import math
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from anna.core.errors import GateError, InputError, InterruptError, RunError, as_anna_error
from anna.core.listener import Listener
from anna.core.system.files import write_json
from anna.core.system.locks import try_lock
from anna.core.system.machine import lower_priority
from anna.training.courses.course import Course
from anna.training.courses.plan import Plan, make_plan
from anna.training.models.model import Model
from anna.training.runs.listeners import AllListeners
from anna.training.scenes.opening import one_job, prepare
from anna.training.scenes.probe import probe

if TYPE_CHECKING:
    from anna.training.courses.train import TrainResult

log = logging.getLogger(__name__)

_PROBE_SECONDS = 2
Result = TypeVar("Result", bound="TrainResult")


def carry_out(plan: Plan, work: Callable[[Course], Result], listeners: Iterable[Listener]) -> Result:
    """Run `work` on the plan. If it fails, resume from the last checkpoint, up to `retries` times."""
    run, listeners = plan.config.run, list(listeners)
    deadline = monotonic() + 3600 * (run.max_hours or math.inf)
    if run.niceness:
        lower_priority(run.niceness)
    with _owning_outputs(plan) as own, one_job():
        return _with_retries(own, work, listeners, deadline)


@contextmanager
def _owning_outputs(plan: Plan) -> Iterator[Plan]:
    """Lock the model's output path. If another run holds it, rename a default path, or else raise."""
    with try_lock(f"model {plan.model_out.resolve()}") as is_free:
        if is_free:
            yield plan
            return
    key = "harness.output_prefix" if plan.job == "harness" else "model_out"
    if key in plan.config.chosen:
        flag = key.rpartition(".")[2].replace("_", "-")
        raise InputError(
            f"Another anna is training {plan.model_out}.", f"Stop it, or choose another --{flag}."
        )
    tagged = replace(plan, tag=f"_{secrets.token_hex(2)}")
    log.warning("Another anna is training %s, so this run writes %s.", plan.model_out, tagged.model_out.name)
    yield tagged


def _with_retries(
    plan: Plan, work: Callable[[Course], Result], listeners: list[Listener], deadline: float
) -> Result:
    run = plan.config.run
    for retry in range(1, run.retries + 1):
        try:
            return _attempt(plan, work, listeners, deadline)
        except Exception as error:
            if not (isinstance(as_anna_error(error), RunError) and plan.folder.checkpoints):
                raise
            log.warning("%s\nGoing on from the last checkpoint: retry %d of %d.", error, retry, run.retries)
        again = {**plan.request.overrides, "resume": "always", "run_dir": plan.folder.path, "min_sps": 0}
        plan = replace(make_plan(replace(plan.request, overrides=again), plan.job), tag=plan.tag)
    return _attempt(plan, work, listeners, deadline)


def _attempt(
    plan: Plan, work: Callable[[Course], Result], listeners: list[Listener], deadline: float
) -> Result:
    stages = [prepare(stage) for stage in plan.stages]
    model = plan.starting_model(stages)
    folder, registry = plan.folder, plan.request.registry
    with (
        folder.occupied(plan.job, plan.config, stages, resume=plan.resumes) as record,
        closing(AllListeners(folder.path, registry, listeners, lambda: model.position)) as listener,
    ):
        if plan.start_notice:
            log.info("%s", plan.start_notice)
        if plan.resumed_from:
            log.info("Resuming %s at step %s.", plan.folder.path, f"{plan.resumed_from:,}")
        try:
            _check_speed(plan)
            result = work(course := Course(plan, stages, model, listener, deadline))
        except (InterruptError, KeyboardInterrupt) as error:
            if not plan.folder.checkpoints:
                raise
            raise _interruption(plan, model, error) from error
        except RunError as error:
            if plan.folder.checkpoints and "--resume" not in error.mend:
                error.mend = f"{error.mend}\nContinue with: {plan.folder.resume_command()}".strip()
            raise
        if not course.has_nothing_new:
            record["result"] = result.to_json()
    return result


def _check_speed(plan: Plan) -> None:
    run = plan.config.run
    if not run.min_sps:
        return
    config = plan.stages[0].with_settings({"scene": run.probe_scene} if run.probe_scene else {})
    result = probe(config.request, _PROBE_SECONDS)
    write_json(plan.folder.path / "fps_probe.json", {"version": 1, **vars(result)})
    found = f"{result.scene} ({result.engine}) does {result.steps_per_second:,.0f} steps/s with no learner"
    if result.steps_per_second < run.min_sps:
        raise GateError(
            f"{found}, and the run needs {run.min_sps:,.0f}.",
            "Check for other load on the machine, or train anyway with --set min_sps=0.",
        )
    log.info("%s.", found)


def _interruption(plan: Plan, model: Model, error: BaseException) -> InterruptError:
    """Build the error for an interrupted run. If no model file exists, write the last checkpoint as one."""
    saved = plan.folder.checkpoints[-1]
    path = plan.with_prefix("interrupted.zip") if plan.job == "harness" else plan.model_out
    if not path.exists() and (checkpoint := plan.folder.read_checkpoint()):
        with suppress(RunError):
            model.restore(checkpoint)  # the weights in memory may be half updated
            plan.folder.deliver(path, model.to_bytes(), model.manifest)
            saved = path
    cause = error.cause if isinstance(error, InterruptError) else "Interrupted."
    return InterruptError(f"{cause} Saved {saved}.", f"Continue with: {plan.folder.resume_command()}")
