"""Ranking the training rounds of `anna harness`, checking them against targets, and summarising them."""

import time
from dataclasses import dataclass, replace
from typing import Any

from anna.core.settings import HarnessSettings
from anna.core.specs import TargetSpec
from anna.training.courses.harness.metrics import has_collapsed, has_regressed, rank
from anna.training.courses.harness.targets import Target, targets_for
from anna.training.courses.plan import Plan
from anna.training.runs.position import Round

VERSION = 1


@dataclass(frozen=True)
class Standings:
    settings: HarnessSettings
    rounds: list[Round]
    default_targets: list[TargetSpec]

    @property
    def max_bytes(self) -> int | None:
        return round(self.settings.max_model_mb * 2**20) if self.settings.max_model_mb else None

    @property
    def best(self) -> Round | None:
        """The best round whose model is within `max_model_mb`. A tie goes to the earliest round."""
        fitting = [each for each in self.rounds if each.size_bytes <= (self.max_bytes or each.size_bytes)]
        return max(fitting, key=lambda each: rank(each.metrics), default=None)

    @property
    def targets(self) -> list[Target]:
        known = {name for each in self.rounds for name in each.metrics}
        return targets_for(self.settings, self.default_targets, known)

    @property
    def targets_met(self) -> bool:
        return self.best is not None and not self.shortfalls(self.best)

    @property
    def is_over(self) -> bool:
        if len(self.rounds) >= self.settings.rounds:
            return True
        may_stop = len(self.rounds) >= self.settings.min_rounds and bool(self.targets)
        return may_stop and self.targets_met and not self.shortfalls(self.rounds[-1])

    def shortfalls(self, played: Round) -> list[str]:
        missed = [str(target) for target in self.targets if not target.is_met(played.metrics)]
        return missed + (["no collapse to one action"] if has_collapsed(played.metrics) else [])

    def summary(self, plan: Plan, seconds: float) -> dict[str, Any]:
        best = self.best
        return {
            "version": VERSION,
            "scene": plan.stages[-1].scene.name,
            "stages": [
                {"name": f"stage{n}", "scene": s.scene.name, "steps": s.run.timesteps}
                | {"port": getattr(s.run, "port", None)}  # a plugin's setting
                for n, s in enumerate(plan.stages, 1)
            ],
            "max_model_bytes": self.max_bytes,
            "max_model_mb": self.settings.max_model_mb,
            "rounds_completed": len(self.rounds),
            "timesteps_total": self.rounds[-1].timesteps_total,
            "targets": [vars(target) for target in self.targets],
            "targets_met": self.targets_met,
            "best_round": best and best.number,
            "best_score": best and best.metrics.get("score"),
            "best_model": best and str(plan.model_out.absolute()),
            "best_metrics": best and best.metrics,
            "history": [self._entry(each) for each in self.rounds],
            "config": {key: entry.value for key, entry in plan.config.entries.items()},
            "duration_sec": seconds,
            "created_at_unix": int(time.time()),
        }

    def _entry(self, played: Round) -> dict[str, Any]:
        before = replace(self, rounds=self.rounds[: played.number - 1]).best
        return {
            "round": played.number,
            "seed": played.seed,
            "timesteps_this_round": played.timesteps,
            "timesteps_total": played.timesteps_total,
            "size_bytes": played.size_bytes,
            "targets_met": not self.shortfalls(played),
            "collapsed": has_collapsed(played.metrics),
            "regressed": before is not None and has_regressed(played.metrics, before.metrics),
            **played.metrics,
        }
