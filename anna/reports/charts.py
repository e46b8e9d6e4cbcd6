"""The report's charts, each an SVG document."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from anna.reports.evaluations import Standing
from anna.reports.history import Span
from anna.reports.variants import Curve

# A palette that colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a4fa3", "#6b5b3e")
_GREY = "#7a828c"
_MOST_NAMED_SPANS = 12
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "anna",  # the same runs give the same page
    "text.parse_math": False,  # a dollar sign in a name does not start a formula
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.grid": True,
    "grid.color": "#e6e8eb",
}


def colour_of(variant: int | None) -> str:
    return _GREY if variant is None else _COLOURS[variant % len(_COLOURS)]


@matplotlib.rc_context(STYLE)
def learning_chart(curves: Mapping[int, Curve], spans: Sequence[Span], *, is_rate: bool) -> bytes:
    """Plot a metric against steps. `curves` has a curve for each variant (runs that differ only in seed)."""
    figure, axes = blank(2.7)
    for variant, curve in curves.items():
        marker = "o" if len(curve.steps) == 1 else ""
        axes.plot(curve.steps, curve.values, color=colour_of(variant), linewidth=1.5, marker=marker)
    low, high = axes.get_ylim()
    for variant, curve in curves.items():
        if curve.radius is not None:
            band = curve.values - curve.radius, curve.values + curve.radius
            axes.fill_between(curve.steps, *band, color=colour_of(variant), alpha=0.15, linewidth=0)
    margin = 0.1 * (high - low)
    axes.set_ylim(low - margin, high + margin)  # a wide band must not flatten the lines
    if is_rate:
        _as_rate(axes, "y")
    _mark_stages(axes, spans)
    axes.set_xlim(left=0)
    axes.set_xlabel("steps")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return as_svg(figure)


@matplotlib.rc_context(STYLE)
def rounds_chart(values: Mapping[int, float], bounds: Mapping[str, float], variant: int) -> bytes:
    """Plot a metric after each repeat of the curriculum, shading values that miss the targets in `bounds`."""
    figure, axes = blank(2.0, 3.4)
    axes.plot(list(values), list(values.values()), "o-", color=colour_of(variant))
    for bound in bounds.values():
        axes.axhline(bound, color="#b3261e", linestyle="--", linewidth=1)
    axes.margins(0.15, 0.25)
    axes.autoscale_view()
    low, high = axes.set_ylim(axes.get_ylim())
    for kind, bound in bounds.items():
        axes.axhspan(bound, low if kind == "min" else high, color="#b3261e", alpha=0.07, linewidth=0)
    axes.set_xlabel("round")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return as_svg(figure)


@matplotlib.rc_context(STYLE)
def intervals_chart(rows: Sequence[Standing], *, of_rates: bool) -> bytes:
    figure, axes = blank(0.6 + 0.28 * len(rows), 9.6)
    for line, row in enumerate(rows):
        value = row.success_rate if of_rates else row.mean_return
        interval = row.success_rate_interval if of_rates else row.mean_return_interval
        colour, weight = colour_of(row.colour), 2 if row.kind == "seeds" else 1
        if interval:
            axes.hlines(line, *interval, color=colour, linewidth=1.5 * weight)
        if value is not None:
            axes.plot(value, line, "D" if row.kind == "seeds" else "o", color=colour, markersize=5)
    names = [row.name if len(row.name) <= 70 else f"…{row.name[-69:]}" for row in rows]
    axes.set_yticks(np.arange(len(rows)), names)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.grid(False, axis="y")
    if of_rates:
        _as_rate(axes, "x")
    return as_svg(figure)


def blank(height: float, width: float = 5.2) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def _as_rate(axes: Axes, axis: str) -> None:
    axes.set(**{f"{axis}lim": (-0.03, 1.03)})
    getattr(axes, f"{axis}axis").set_major_formatter(PercentFormatter(1))


def _mark_stages(axes: Axes, spans: Sequence[Span]) -> None:
    if len(spans) < 2:
        return
    for span in spans[1::2]:
        axes.axvspan(span.first, span.last, color=_GREY, alpha=0.1, linewidth=0)
    for span in spans if len(spans) <= _MOST_NAMED_SPANS else ():
        where: Any = {
            "xy": (span.first, 0),
            "xycoords": ("data", "axes fraction"),
            "textcoords": "offset points",
        }
        axes.annotate(span.name[:28], xytext=(2, 4), rotation=90, fontsize=7.5, color="#4a515b", **where)


def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
