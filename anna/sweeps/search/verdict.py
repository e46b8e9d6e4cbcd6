"""Summarises repeated seeds: each metric's mean and spread, and whether the winner beats the defaults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from anna.sweeps.record import DEFAULTS, SweepRecord, Training
from anna.training.evaluation.scores import Interval, t_interval

Verdict = Literal["better", "no better", "worse", "unconfirmed"]

_RATES = ("success_rate", "win_rate")
_USUAL_METRICS = ("success_rate", "mean_return", "mean_length")


@dataclass(frozen=True)
class Estimate:
    """One metric over several seeds. `interval` is the 95% confidence interval of the mean."""

    mean: float
    deviation: float | None
    interval: Interval | None
    values: list[float]

    @classmethod
    def of(cls, values: Sequence[float], *, is_rate: bool = False) -> Self:
        array = np.array(values)
        deviation = float(array.std(ddof=1)) if len(values) > 1 else None
        interval = t_interval(array)
        if interval and is_rate:
            interval = max(0.0, interval[0]), min(1.0, interval[1])
        return cls(float(array.mean()), deviation, interval, list(values))


@dataclass(frozen=True)
class Repeats:
    seeds: list[int]  # the seeds whose training finished
    failed_seeds: list[int]
    metrics: dict[str, Estimate]
    seconds: float  # of one training, on average

    @classmethod
    def of(cls, record: SweepRecord, name: str) -> Self:
        own = _repeats(record, name)
        done = [each for each in own if each.status == "done"]
        names = [name for name in done[0].metrics if all(name in e.metrics for e in done)] if done else []
        metrics = {n: Estimate.of([each.metrics[n] for each in done], is_rate=n in _RATES) for n in names}
        failed = [each.seed for each in own if each.status == "failed"]
        seconds = sum(each.seconds for each in done) / max(1, len(done))
        return cls([each.seed for each in done], failed, metrics, seconds)


@dataclass(frozen=True)
class Comparison:
    metric: str
    defaults: Repeats
    winner: Repeats | None  # None: nothing was searched, or no trial has finished
    difference: Estimate | None  # the winner's metric minus the defaults', paired by seed
    verdict: Verdict | None

    @classmethod
    def of(cls, record: SweepRecord) -> Self:
        metric, defaults = record.sweep.metric, Repeats.of(record, DEFAULTS)
        if not record.winner:
            return cls(metric, defaults, None, None, None)
        winner = Repeats.of(record, record.winner.name)
        theirs, ours = (
            {each.seed: each.metrics[metric] for each in _repeats(record, name) if each.status == "done"}
            for name in (DEFAULTS, record.winner.name)
        )
        gaps = [value - theirs[seed] for seed, value in ours.items() if seed in theirs]
        difference = Estimate.of(gaps) if gaps else None
        verdict: Verdict = "unconfirmed"
        if difference and difference.interval and not winner.failed_seeds:
            low, high = sorted(record.sign * end for end in difference.interval)
            verdict = "better" if low > 0 else "worse" if high < 0 else "no better"
        return cls(metric, defaults, winner, difference, verdict)

    @property
    def groups(self) -> dict[str, Repeats]:
        both = {DEFAULTS: self.defaults, "winner": self.winner}
        return {name: each for name, each in both.items() if each and each.seeds}

    @property
    def main_metrics(self) -> list[str]:
        names = dict.fromkeys((self.metric, *_USUAL_METRICS))
        return [name for name in names if all(name in each.metrics for each in self.groups.values())]

    @property
    def sentence(self) -> str:
        if self.winner and (failed := self.winner.failed_seeds):
            return f"The winner is unconfirmed: it failed on {len(failed)} of its fresh seeds."
        if not (self.difference and self.difference.interval):
            return "The winner is unconfirmed: that takes two fresh seeds or more."
        what = {
            "better": "The winner is better than the defaults",
            "worse": "The winner is worse than the defaults, so keep those",
        }.get(self.verdict or "", "The winner is not shown to be better than the defaults")
        low, high = self.difference.interval
        return (
            f"{what}: {self.metric} differs by {self.difference.mean:+.3g} "
            f"(95% interval {low:+.3g} to {high:+.3g}) over {len(self.difference.values)} fresh seeds."
        )


def _repeats(record: SweepRecord, name: str) -> list[Training]:
    return [each for each in record.repeats.get(name, []) if each.seed in record.repeated_seeds]
