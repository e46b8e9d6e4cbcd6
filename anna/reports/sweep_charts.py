"""The charts of a sweep (a search for better settings), each an SVG document."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from anna.reports.charts import STYLE, as_svg, blank, colour_of
from anna.sweeps.record import DEFAULTS, SweepRecord, Training
from anna.sweeps.search.space import Choices, as_text
from anna.sweeps.search.verdict import Comparison

COLOURS = {"winner": colour_of(1), DEFAULTS: colour_of(2), "done": colour_of(0), "pruned": colour_of(None)}
_LONGEST_LABEL = 18


def kind_of(record: SweepRecord, trial: Training) -> str:
    return "winner" if trial is record.winner else trial.status if trial.varied else DEFAULTS


@matplotlib.rc_context(STYLE)
def seeds_chart(comparison: Comparison) -> bytes:
    """Plot the winning and the default settings: each seed's result, the mean and its confidence interval."""
    figure, axes = blank(0.7 + 0.55 * len(comparison.groups), 9.6)
    for line, (name, group) in enumerate(comparison.groups.items()):
        spread, colour = group.metrics[comparison.metric], COLOURS[name]
        axes.plot(
            spread.values, [line - 0.22] * len(spread.values), "o", color=colour, alpha=0.5, markersize=4
        )
        axes.plot(spread.mean, line, "D", color=colour)
        if spread.interval:
            axes.hlines(line, *spread.interval, color=colour, linewidth=3)
    axes.set_yticks(range(len(comparison.groups)), comparison.groups)
    axes.set_ylim(len(comparison.groups) - 0.5, -0.6)
    axes.grid(False, axis="y")
    axes.set_xlabel(comparison.metric)
    return as_svg(figure)


@matplotlib.rc_context(STYLE)
def search_chart(record: SweepRecord) -> bytes:
    """Plot each trial's result in order, with a line for the best result so far."""
    figure, axes = blank(2.7)
    numbers = range(1, len(record.trials) + 1)
    values = [each.metrics.get(record.sweep.metric, np.nan) for each in record.trials]
    best = record.sign * np.fmax.accumulate(record.sign * np.array(values))
    axes.step(numbers, best, where="post", color=COLOURS["pruned"], linewidth=1)
    _scatter(axes, record, numbers)
    axes.set(xlabel="trial", ylabel=record.sweep.metric)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return as_svg(figure)


@matplotlib.rc_context(STYLE)
def looks_chart(record: SweepRecord) -> bytes:
    figure, axes = blank(2.7)
    for trial in record.trials:
        points = {record.share_at(look): value for look, value in trial.looks.items()}
        points |= {1.0: trial.metrics[record.sweep.metric]} if trial.status == "done" else {}
        kind = kind_of(record, trial)
        stands_out = kind in ("winner", DEFAULTS)
        line: Any = {"linewidth": 2, "zorder": 3} if stands_out else {"linewidth": 1, "alpha": 0.6}
        colour = COLOURS.get(kind, COLOURS["pruned"])
        axes.plot(list(points), list(points.values()), "o-", markersize=3, color=colour, **line)
    axes.set(xlabel="share of the training", ylabel=record.sweep.metric)
    axes.set_xticks([record.share_at(look + 1) for look in range(record.job.looks + 1)])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return as_svg(figure)


@matplotlib.rc_context(STYLE)
def setting_chart(record: SweepRecord, key: str) -> bytes:
    figure, axes = blank(2.3, 3.4)
    dimension = record.space[key]
    values = [(trial.varied or record.defaults).get(key, np.nan) for trial in record.trials]
    if isinstance(dimension, Choices):
        places = [dimension.values.index(each) if dimension.holds(each) else np.nan for each in values]
        labels = [as_text(each)[:_LONGEST_LABEL] for each in dimension.values]
        axes.set_xticks(range(len(labels)), labels, rotation=30 if sum(map(len, labels)) > 30 else 0)
        axes.set_xlim(-0.5, len(labels) - 0.5)
    else:
        places = [each if isinstance(each, int | float) else np.nan for each in values]
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=dimension.whole))
        if dimension.log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("{x:g}" if dimension.high < 10 * dimension.low else "")
    _scatter(axes, record, places)
    return as_svg(figure)


def _scatter(axes: Axes, record: SweepRecord, places: Sequence[float]) -> None:
    """Plot each trial's result at its x in `places`. A trial stopped early is a tick on the x axis."""
    for trial, place in zip(record.trials, places, strict=True):
        if trial.status == "done":
            kind = kind_of(record, trial)
            own: Any = {"alpha": 0.6} if kind == "done" else {"zorder": 3}
            axes.plot(
                place, trial.metrics[record.sweep.metric], "o", color=COLOURS[kind], markersize=5, **own
            )
        elif trial.status == "pruned":
            floor = axes.get_xaxis_transform()
            axes.plot(place, 0.03, "|", color=COLOURS["pruned"], transform=floor, markersize=8)
    axes.margins(y=0.15)
