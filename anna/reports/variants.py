"""Variants: groups of runs that differ only in their seed. The spread over seeds gives the uncertainty."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from anna.reports.history import History
from anna.training.evaluation.scores import t_radius

# These settings change where and how fast a run goes, but not what it learns.
_INCIDENTAL = {
    *("seed", "run_dir", "runs_dir", "model_out", "resume", "latest_link", "harness.output_prefix"),
    *("checkpoint_every", "cpu_threads", "niceness", "port"),
}
_MOST_POINTS = 300
_MOST_NAMED = 3


@dataclass(frozen=True)
class Curve:
    steps: np.ndarray
    values: np.ndarray
    radius: np.ndarray | None = None  # half the width of the 95% confidence interval over seeds


@dataclass(frozen=True)
class Variant:
    name: str
    runs: list[History]

    def curve(self, metric: str) -> Curve | None:
        """Return a metric's curve. Several seeds are averaged over the steps that they all reached."""
        curves = [curve for run in self.runs if len((curve := run.curve(metric))[0])]
        if not curves:
            return None
        first, last = max(steps[0] for steps, _ in curves), min(steps[-1] for steps, _ in curves)
        if len(curves) == 1 or first >= last:
            return Curve(*_thinned(*max(curves, key=lambda curve: curve[0][-1])))
        common = np.linspace(first, last, _MOST_POINTS)
        values = np.array([np.interp(common, *_thinned(*curve)) for curve in curves])
        return Curve(common, values.mean(axis=0), t_radius(values))


def variants_of(runs: Sequence[History]) -> list[Variant]:
    groups: list[list[History]] = []
    for run in runs:
        like = (group for group in groups if _is_another_seed(run, group))
        if group := next(like, None):
            group.append(run)
        else:
            groups.append([run])
    keys = differing_keys([_essential(group[0]) for group in groups])
    names = [_name(group[0], keys) for group in groups]
    return [
        Variant(name if names.count(name) == 1 else f"{name} ({group[0].name})", group)
        for name, group in zip(names, groups, strict=True)
    ]


def differing_keys(settings: Sequence[dict[str, Any]]) -> list[str]:
    """Return the keys whose values differ between runs. A run that lacks a key is not compared on it."""
    keys = dict.fromkeys(key for each in settings for key in each)
    return [key for key in keys if len({as_text(each[key]) for each in settings if key in each}) > 1]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _essential(run: History) -> dict[str, Any]:
    return {key: value for key, value in run.settings.items() if key not in _INCIDENTAL}


def _is_another_seed(run: History, group: list[History]) -> bool:
    """Return whether `run` has the same settings as the runs in `group`, and a seed that none of them has."""
    seeds = [each.settings.get("seed") for each in group]
    return _essential(run) == _essential(group[0]) and run.settings.get("seed") not in seeds


def _name(run: History, keys: list[str]) -> str:
    scenes = ", ".join(Path(scene).name for scene in run.scenes)
    chosen = [key for key in keys if key in run.settings and key not in ("scene", "algo")]
    if {"scene", "algo"} & set(keys):  # these change many defaults, so name only the user's choices
        chosen = [key for key in chosen if key in run.record["chosen"]]
    chosen = [key for key in chosen if not key.startswith(("environment", "stages."))]
    told = [f"{key.rpartition('.')[2]}={as_text(run.settings[key])}" for key in chosen[:_MOST_NAMED]]
    return ", ".join([f"{run.record['algo']} on {scenes}", *told])


def _thinned(steps: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(steps) <= _MOST_POINTS:
        return steps, values
    starts = np.linspace(0, len(steps), _MOST_POINTS, endpoint=False).astype(int)
    counts = np.diff(starts, append=len(steps))
    return np.add.reduceat(steps, starts) / counts, np.add.reduceat(values, starts) / counts
