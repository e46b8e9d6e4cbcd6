"""Scores of a policy over a set of episodes, with 95% confidence intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from anna.core.scene import Episodes, Scene
from anna.training.runs.tally import metric_means

Interval = tuple[float, float]
_Z = 1.959964


def wilson_interval(successes: int, count: int) -> Interval:
    """The 95% Wilson confidence interval of a success rate. It has a width even if all episodes succeed."""
    centre = (successes + _Z**2 / 2) / (count + _Z**2)
    radius = _Z * math.sqrt(successes * (count - successes) / count + _Z**2 / 4) / (count + _Z**2)
    return 0.0 if successes == 0 else centre - radius, 1.0 if successes == count else centre + radius


def t_interval(values: np.ndarray) -> Interval | None:
    """The 95% Student's t confidence interval of the mean, or None for fewer than two values."""
    if len(values) < 2:
        return None
    radius = t_radius(values)
    return float(values.mean() - radius), float(values.mean() + radius)


def t_radius(values: np.ndarray) -> np.ndarray:
    """Half the width of the 95% confidence interval of the mean, along the first axis."""
    return stdtrit(len(values) - 1, 0.975) * values.std(axis=0, ddof=1) / math.sqrt(len(values))


def falls_short(episodes: Episodes, reference: Episodes) -> bool:
    """Whether `episodes` are significantly worse than `reference` on the same seeds, by a paired t-test."""
    if episodes.success is None and reference.success is None:
        gaps = reference.returns - episodes.returns
    else:
        gaps = _successes(reference) - _successes(episodes)
    interval = t_interval(gaps)
    return interval is not None and interval[0] > 1e-6


def merit(episodes: Episodes, among: np.ndarray | slice = slice(None)) -> tuple[float, float]:
    """Return (success rate, mean return) of the episodes, as a sort key for ranking policies."""
    return float(_successes(episodes)[among].mean()), float(episodes.returns[among].mean())


def _successes(episodes: Episodes) -> np.ndarray:
    return np.zeros(len(episodes.returns)) if episodes.success is None else episodes.success.astype(float)


@dataclass(frozen=True, kw_only=True)
class Score:
    engine: str
    episodes: int
    mean_return: float
    mean_return_interval: Interval | None
    mean_length: float
    success_name: str  # "success_rate" or "win_rate"
    success_rate: float | None  # None if the scene has no notion of success
    success_rate_interval: Interval | None
    metrics: dict[str, float]
    headline_metrics: tuple[str, ...] = ()
    coverage: Mapping[str, Any] | None = None  # see `Scene.coverage`

    @classmethod
    def of(cls, episodes: Episodes, engine: str, success_name: str, headline: Sequence[str] = ()) -> Self:
        count = len(episodes.returns)
        successes = None if episodes.success is None else int(episodes.success.sum())
        return cls(
            engine=engine,
            episodes=count,
            mean_return=float(episodes.returns.mean()),
            mean_return_interval=t_interval(episodes.returns),
            mean_length=float(episodes.lengths.mean()),
            success_name=success_name,
            success_rate=None if successes is None else successes / count,
            success_rate_interval=None if successes is None else wilson_interval(successes, count),
            metrics=metric_means(episodes),
            headline_metrics=tuple(headline),
        )

    def to_json(self) -> dict[str, Any]:
        names = ("engine", "episodes", "mean_return", "mean_return_interval", "mean_length")
        report = {name: getattr(self, name) for name in names}
        if self.success_rate is not None:
            report[self.success_name] = self.success_rate
            report[f"{self.success_name}_interval"] = self.success_rate_interval
        report |= {name: self.metrics[name] for name in self.headline_metrics if name in self.metrics}
        return report | {"metrics": self.metrics} | ({"coverage": self.coverage} if self.coverage else {})


def score_of(episodes: Episodes, scene: Scene) -> Score:
    return Score.of(episodes, scene.engine, scene.success_name, scene.headline_metrics)
