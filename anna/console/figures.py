"""Formats numbers, durations, paths and score tables for the terminal."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from rich.table import Table

from anna.console.terminal import plain_table

if TYPE_CHECKING:
    from anna.training.evaluation.scores import Score


def number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{digits}g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02d} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02d} min"


def short_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def headline_table(heading: str, scores: Mapping[str, Score]) -> Table:
    names = dict.fromkeys(n for each in scores.values() for n in each.headline_metrics if n in each.metrics)
    table = plain_table(heading, *(fill(name.replace("_", " "), 10) for name in names))
    for policy, score in scores.items():
        table.add_row(policy, *(number(score.metrics[n], 4) if n in score.metrics else "-" for n in names))
    return table


def score_table(heading: str, scores: Mapping[str, Score]) -> Table:
    rate_name = next((each.success_name for each in scores.values() if each.success_rate_interval), None)
    rate_column = [f"{rate_name.replace('_', ' ')} (95% interval)"] if rate_name else []
    table = plain_table(heading, *rate_column, "return (95% interval)", "length")
    for name, score in scores.items():
        spread = (
            " ({} to {})".format(*map(number, score.mean_return_interval))
            if score.mean_return_interval
            else ""
        )
        rate = "-"
        if score.success_rate is not None and score.success_rate_interval:
            rate = "{:.1%} ({:.1%} to {:.1%})".format(score.success_rate, *score.success_rate_interval)
        table.add_row(
            name,
            *([rate] if rate_name else []),
            number(score.mean_return) + spread,
            number(score.mean_length),
        )
    return table
