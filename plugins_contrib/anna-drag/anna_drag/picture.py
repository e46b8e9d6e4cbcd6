"""A day's traffic and cells, as a picture."""

from pathlib import Path

import numpy as np

import anna
from anna_drag.evaluation import Evaluation

_MOST_FRAMES = 20
_COLOURS = {"model": "#d95f02", "optimum": "#222222", "all on": "#8a8a8a"}


class DayPicture:
    """A `Recording` of the first policy evaluated: a still of the last day, or a frame for each day."""

    def __init__(self, slots_per_day: int) -> None:
        self._slot_hours = 24 / slots_per_day
        self._shown: tuple[Evaluation, np.ndarray] | None = None

    def show(self, evaluation: Evaluation, plan: np.ndarray) -> None:
        self._shown = self._shown or (evaluation, plan)

    def save(self, path: Path) -> None:
        film = anna.Film(frames_per_second=1)
        if self._shown:
            evaluation, plan = self._shown
            frames = 1 if path.suffix.lower() == ".png" else _MOST_FRAMES
            for day in range(len(plan) // evaluation.day)[-frames:]:
                film.add(self._draw(evaluation, plan, day))
        film.save(path)

    def _draw(self, evaluation: Evaluation, plan: np.ndarray, day: int) -> np.ndarray:
        from matplotlib.backends.backend_agg import FigureCanvasAgg  # slow, and training never draws
        from matplotlib.figure import Figure

        slots = slice(day * evaluation.day, (day + 1) * evaluation.day)
        rates, hours = evaluation.rates[slots], np.arange(evaluation.day + 1) * self._slot_hours
        plans = {"model": plan} | ({} if evaluation.optimum is None else {"optimum": evaluation.optimum})
        figure = Figure(figsize=(8, 7), dpi=100, layout="constrained")
        heights = [1, *[3 / len(plans)] * len(plans), 1.3]
        traffic, *grids, costs = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        figure.suptitle(f"Day {day + 1} of {len(plan) // evaluation.day} of the evaluation")
        traffic.stairs(rates.sum(1), hours, fill=True, color="#9ecae1")
        traffic.set(ylabel="total traffic")

        for axes, (name, each) in zip(grids, plans.items(), strict=True):
            awake = np.ma.masked_where(each[slots].T == 0, rates.T)
            mesh = axes.pcolormesh(
                hours, np.arange(len(awake) + 1) + 0.5, awake, cmap="viridis", vmin=0, vmax=1
            )
            axes.set(ylabel="cell")
            axes.set_title(f"The {name}'s cells (blank: asleep)", loc="left", fontsize="medium")
            axes.yaxis.get_major_locator().set_params(integer=True)
        figure.colorbar(mesh, ax=grids, label="load of a cell that is on", aspect=30, pad=0.02)

        for name, each in ({"all on": evaluation.all_on} | plans).items():
            cost = evaluation.network.bill(evaluation.rates, each).cost[slots]
            costs.stairs(
                cost, hours, baseline=None, color=_COLOURS[name], label=f"{name}: {cost.mean():,.0f}"
            )
        costs.set(ylabel="cost", xlabel="hours into the day", xlim=(0, hours[-1]))
        costs.legend(frameon=False, fontsize="small", loc="upper left")
        for axes in (traffic, costs):
            axes.spines[["top", "right"]].set_visible(False)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())
