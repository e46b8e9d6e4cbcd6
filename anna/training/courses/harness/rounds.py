"""The loop of `anna harness`: train through the stages, evaluate, and repeat until the targets are met."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from anna.core.errors import GateError, InputError
from anna.core.listener import Listener
from anna.core.seeds import Stream
from anna.core.system.files import discard, write_json
from anna.training.courses.course import Course
from anna.training.courses.harness.metrics import has_collapsed, has_regressed, measure, require_metrics
from anna.training.courses.harness.standings import Standings
from anna.training.courses.plan import Plan
from anna.training.courses.train import TrainResult, score_stages
from anna.training.models.model_file import read_model
from anna.training.runs.position import Round
from anna.training.runs.unattended import carry_out

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class HarnessResult(TrainResult):
    """The result of `anna harness`. `model` is the best round's; its final scores use unseen episodes."""

    summary: Path
    standings: Standings
    final_metrics: dict[str, float]

    @property
    def shortfalls(self) -> list[str]:
        """The targets that the best model missed in its round, or (success rate only) in the real scene."""
        standings, real = self.standings, self.verification.real if self.verification else None
        missed = standings.shortfalls(standings.best) if standings.best else []
        if real and real.success_rate is not None:
            targets = (target for target in standings.targets if target.metric == "success_rate")
            failed = (target for target in targets if not target.is_met({target.metric: real.success_rate}))
            missed += [f"{target} in {real.engine}" for target in failed]
        return missed

    @property
    def targets_met(self) -> bool:
        return not self.shortfalls

    def to_json(self) -> dict[str, Any]:
        report = super().to_json() | {"summary": str(self.summary), "targets_met": self.targets_met}
        del report["standings"]
        best = self.standings.best
        return report | {
            "rounds_completed": len(self.standings.rounds),
            "best_round": best and best.number,
            "best_metrics": best and best.metrics,
        }

    def enforce_targets(self) -> None:
        """Raise `GateError` if the `strict` setting is on and the best model misses a target."""
        if self.standings.settings.strict and not self.targets_met:
            raise GateError(
                f"The best model misses these targets: {', '.join(self.shortfalls)}.",
                "Go on with --resume and more --rounds, or lengthen the stages.",
            )


def harness(
    plan: Plan,
    listeners: Iterable[Listener] = (),
    on_round: Callable[[Standings], None] = lambda standings: None,
) -> HarnessResult:
    return carry_out(plan, lambda course: _Harness(course).run(on_round), listeners)


class _Harness:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._plan = course.plan
        self._rounds = course.position.rounds
        defaults = course.plan.request.registry.targets.specs
        self._standings = Standings(course.plan.harness, self._rounds, defaults)
        self._began = monotonic()

    def run(self, on_round: Callable[[Standings], None]) -> HarnessResult:
        course = self._course
        if not self._rounds:
            self._check_size()
            if named := [*self._plan.harness.min, *self._plan.harness.max]:
                require_metrics(course, named, cut=False)
        while not (self._standings.is_over or course.out_of_time):
            if self._rounds and not course.position.stage_starts:
                self._react()
            course.train_stages()
            self._close_round()
            on_round(self._standings)
        return self._finish()

    def _check_size(self) -> None:
        limit, size = self._standings.max_bytes, len(self._course.model.to_bytes())
        if limit and size > limit:
            raise InputError(
                f"The model takes {size / 2**20:.3g} MB before any training, which is over --max-model-mb.",
                "Raise the limit, or choose a smaller network, as with --set net_arch=32,32.",
            )

    def _react(self) -> None:
        last, best, model = self._rounds[-1], self._standings.best, self._course.model
        collapsed = has_collapsed(last.metrics)
        is_worse = best and (collapsed or has_regressed(last.metrics, best.metrics))
        if best and is_worse and not has_collapsed(best.metrics):
            what = "collapsed to one action" if collapsed else "regressed"
            log.warning("Round %d %s. Going back to the weights of round %d.", last.number, what, best.number)
            model.take_weights(read_model(self._kept(best.number)))
        elif collapsed:
            log.warning(
                "Round %d collapsed to one action. Moving the weights halfway to new ones, to explore again.",
                last.number,
            )
            model.loosen(self._course.round_seed)

    def _close_round(self) -> None:
        """Evaluate and save the round's model. The checkpoint is last, so a killed run redoes all this."""
        course, position = self._course, self._course.position
        number = len(self._rounds) + 1
        metrics = measure(course, Stream.SELECT)
        course.model.save(kept := self._kept(number))
        self._rounds.append(
            Round(
                number=number,
                seed=course.round_seed,
                timesteps=course.steps - position.stage_starts[0],
                timesteps_total=course.steps,
                size_bytes=kept.stat().st_size,
                metrics=metrics,
            )
        )
        position.stage_starts.clear()
        self._copy_out(kept, self._plan.with_prefix(f"r{number}.zip"))
        best = self._standings.best
        if best:
            self._copy_out(self._kept(best.number), self._plan.model_out)
        self._write_summary()
        course.checkpoint()
        for path in kept.parent.glob("r[0-9]*.zip"):
            if not best or path != self._kept(best.number):
                discard(path)

    def _finish(self) -> HarnessResult:
        course, best = self._course, self._standings.best
        if best is None:
            raise GateError("No round's model fits --max-model-mb.", "Raise it, or choose a smaller network.")
        outcome = {"summary": self._summary_path.absolute(), "standings": self._standings}
        if course.has_nothing_new:
            course.warn_if_stale()
            log.info("%s has finished. Raise --rounds or the targets to go on.", self._plan.folder.path)
            return HarnessResult.of(course, final_metrics={}, **outcome)
        course.model.restore(read_model(self._kept(best.number)))
        verification = course.verify(len(course.stages) - 1)
        course.publish(self._plan.model_out)
        final = measure(course, Stream.EVALUATE)
        result = HarnessResult.of(
            course, verification=verification, stages=score_stages(course), final_metrics=final, **outcome
        )
        report = result.to_json()
        self._write_summary(
            targets_met=result.targets_met,
            final_metrics=final,
            final_stages=report["stages"],
            verification=report["verification"],
        )
        return result

    @property
    def _summary_path(self) -> Path:
        return self._plan.with_prefix("summary.json")

    def _kept(self, number: int) -> Path:
        """The path of round `number`'s model inside the run folder, where no other run can replace it."""
        return self._plan.folder.path / "rounds" / f"r{number}.zip"

    def _copy_out(self, source: Path, target: Path) -> None:
        self._plan.folder.deliver(target, source.read_bytes(), read_model(source).manifest)

    def _write_summary(self, **final: Any) -> None:
        summary = self._standings.summary(self._plan, monotonic() - self._began)
        for path in (self._summary_path, self._plan.folder.summary_path):
            write_json(path, summary | final)
