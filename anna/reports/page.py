"""Renders the report's page. The page loads nothing, runs no script, and escapes all text from users."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from anna.console.figures import duration, number
from anna.core.config import DEFAULT
from anna.reports import charts
from anna.reports.evaluations import Evaluation, standings
from anna.reports.history import History
from anna.reports.variants import Variant, as_text, differing_keys
from anna.training.courses.harness.targets import Target

_MAIN_METRICS = {
    "episode/success_rate": "Success rate",
    "episode/win_rate": "Win rate",
    "episode/elo": "Elo rating",
    "episode/return": "Return",
    "episode/length": "Episode length",
    "time/steps_per_second": "Steps a second",
}
_UNCHARTED = ("time/", "episode/count", "episode/return_sum")
VARIABLE = re.compile(r"(stages\.\d+\.)?environment\.")


def template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "duration": duration, "data": _data_url}
    environment.globals |= {"colour": charts.colour_of, "intervals_chart": charts.intervals_chart}
    return environment.get_template(name)


def render(
    variants: Sequence[Variant],
    evaluations: Sequence[Sequence[Evaluation]],
    changes: Mapping[str, str],
    overridden: Sequence[str],
) -> str:
    """Return the page's HTML. `evaluations` is grouped like `variants`, or empty if none were run."""
    runs = [(index, run) for index, variant in enumerate(variants) for run in variant.runs]
    logged = dict.fromkeys(metric for _, run in runs for metric in run.metrics)
    others = [
        metric for metric in logged if metric not in _MAIN_METRICS and not metric.startswith(_UNCHARTED)
    ]
    return template("page.html").render(
        variants=variants,
        runs=runs,
        evaluations=evaluations,
        changes=changes,
        overridden=overridden,
        standings=standings(variants, evaluations) if evaluations else {},
        main_curves={title: _chart(variants, key) for key, title in _MAIN_METRICS.items() if key in logged},
        other_curves={metric: _chart(variants, metric) for metric in others},
        harnesses=[_rounds(index, run) for index, run in runs if run.summary],
        checks=[(run, check) for _, run in runs if (check := _verification(run))],
        settings=list(_settings([run for _, run in runs])),
    )


def _data_url(content: bytes, kind: str = "svg+xml") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _chart(variants: Sequence[Variant], metric: str) -> bytes:
    curves = {index: curve for index, variant in enumerate(variants) if (curve := variant.curve(metric))}
    courses = [run.spans for index in curves for run in variants[index].runs]
    longest = max(courses, key=len)
    slack = 0.02 * longest[-1].last  # stages end on batch boundaries, which differ between runs
    agree = all(
        own.name == other.name and abs(own.first - other.first) <= slack
        for spans in courses
        for own, other in zip(spans, longest, strict=False)
    )
    is_rate = metric in ("episode/success_rate", "episode/win_rate")
    return charts.learning_chart(curves, longest if agree else [], is_rate=is_rate)


def _rounds(variant: int, run: History) -> dict[str, Any]:
    assert run.summary
    rounds, targets = run.summary["history"], [Target(**each) for each in run.summary["targets"]]
    drawn = {}
    for metric in dict.fromkeys([*(target.metric for target in targets), "avg_reward"]):
        if values := {each["round"]: each[metric] for each in rounds if metric in each}:
            own = [target for target in targets if target.metric == metric]
            bounds: dict[str, float] = {target.kind: target.bound for target in own}
            drawn[" and ".join(map(str, own)) or metric] = charts.rounds_chart(values, bounds, variant)
    return {"run": run, "rounds": rounds, "targets": targets, "charts": drawn}


def _verification(run: History) -> dict[str, Any] | None:
    return (run.record.get("result") or {}).get("verification")


def _settings(runs: Sequence[History]) -> Iterator[dict[str, Any]]:
    """Yield the rows of the settings table. Environment variables are masked, as they may hold secrets."""
    settings = [run.settings for run in runs]
    differing = set(differing_keys(settings))
    for key in dict.fromkeys(key for each in settings for key in each):
        sources = [run.record.get("settings", {}).get(key, {}).get("source", DEFAULT) for run in runs]
        values = [as_text(each[key]) if key in each else "" for each in settings]
        yield {
            "key": key,
            "cells": [value and "(set)" for value in values] if VARIABLE.match(key) else values,
            "source": ", ".join(dict.fromkeys(Path(source).name for source in sources)),
            "differs": key in differing,
            "notable": key in differing or any(key in run.record["chosen"] for run in runs),
        }
