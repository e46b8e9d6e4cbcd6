"""Runs a planned sweep: locks its folder, opens the worker pool, handles Ctrl-C and saves the winner."""

import logging
from collections import Counter
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from anna.core.errors import InputError, InterruptError
from anna.core.system.files import atomic_write
from anna.sweeps.driver import Driver, OnEnd
from anna.sweeps.plan import SweepPlan
from anna.sweeps.record import SweepRecord
from anna.sweeps.search.profile import profile_text
from anna.sweeps.search.verdict import Comparison
from anna.sweeps.trials.jobs import Pool
from anna.sweeps.trials.local import LocalPool

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    sweep_dir: Path
    profile: Path | None  # the file with the winning settings; None if only seeds were repeated
    record: SweepRecord
    comparison: Comparison

    @property
    def settings(self) -> dict[str, Any]:
        """The values of the varied settings in the winning trial, by dotted key."""
        return self.record.winner.varied if self.record.winner else {}

    def to_json(self) -> dict[str, Any]:
        record = self.record
        return {
            "sweep_dir": str(self.sweep_dir),
            "profile": self.profile and str(self.profile),
            "scene": record.scene,
            "algo": record.algo,
            "direction": record.sweep.direction,
            "counts": dict(Counter(each.status for each in record.trials)),
            "trials": [each.model_dump(mode="json") for each in record.trials],
            "best_trial": record.winner and record.winner.name,
            "settings": self.settings,
            **asdict(self.comparison),
        }


def sweep(plan: SweepPlan, on_end: OnEnd = lambda record, training: None) -> SweepResult:
    folder = plan.folder
    with folder.locked():
        if plan.resumes:  # the sweep may have advanced since the plan was made
            renewed = {"sweep": plan.record.sweep, "job": plan.record.job, "status": "running"}
            record = folder.read().model_copy(update=renewed)
            ended = sum(each.status != "running" for each in record.trainings)
            log.info("Resuming %s, where %d trainings have ended.", folder.path, ended)
        elif folder.record_path.exists() and not _came_to_nothing(folder.read()):
            raise InputError(
                f"{folder.path} already holds a sweep.", "Add --resume, or choose another --sweep-dir."
            )
        else:
            record = plan.record.model_copy(deep=True)
        with closing(_open_pool(plan)) as pool:
            try:
                Driver(record, folder, pool, on_end).run()
                result = _conclude(plan, record)
                record.status = "finished"
            except KeyboardInterrupt as error:
                record.status = "interrupted"
                raise InterruptError("Interrupted.", f"Continue with: {plan.resume_command}") from error
            except Exception:
                record.status = "failed"
                raise
            finally:
                with suppress(OSError):  # a full disk must not hide the error that it caused
                    folder.write(record)
    return result


def _came_to_nothing(record: SweepRecord) -> bool:
    return record.status == "failed" and all(each.status != "done" for each in record.trainings)


def _open_pool(plan: SweepPlan) -> Pool:
    if not plan.ray:
        return LocalPool(plan.slots)
    from anna.sweeps.trials.on_ray import open_pool

    return open_pool(plan.ray, plan.record.job, plan.record.sweep.parallel)


def _conclude(plan: SweepPlan, record: SweepRecord) -> SweepResult:
    comparison, profile = Comparison.of(record), None
    if record.winner:
        profile = plan.folder.profile_path.absolute()
        with atomic_write(profile) as file:
            file.write(profile_text(record, record.winner, comparison.sentence).encode())
    return SweepResult(
        sweep_dir=plan.folder.path.absolute(), profile=profile, record=record, comparison=comparison
    )
