"""anna-drag: the default run beside its baselines, the refinement modes, a sudden change, and 100 cells."""

import csv
import os
from pathlib import Path

from benchmarks.measure import SEEDS, Bench, Measured

_MOST_SECONDS = 600
_NEAR_OPTIMUM = 1.05
_CHANGE_DAY = 30
_MODES = ("round", "critic", "both", "estimate", "hybrid")
_PLAIN_SEARCH = "--set swaps=false --set search_rounds=1 --set cell_margin=0"


def drag(bench: Bench) -> None:
    """Each seed is scored on 20 days of its own that training never saw."""
    for seed in SEEDS:
        run, cpu_seconds = _train(bench, f"--seed {seed}")
        played = bench.anna(f"eval --cpu-threads 1 --seed {seed} --model", run["model"])
        ratio, others = played["cost_ratio_to_optimum"], _ratios(played, "cost_ratio_to_optimum")
        ahead = ratio < min(others["best_fixed"], others["q_learning"])
        met = ahead and ratio <= _NEAR_OPTIMUM and run.seconds <= _MOST_SECONDS
        bench.note(
            f"seed {seed}, cost over the optimum", met=met, drag=ratio, **others, cpu_seconds=cpu_seconds
        )


def drag_modes(bench: Bench) -> None:
    """A short run for each refinement mode, and one with the reference's narrower search."""
    variants = {mode: f"--set refinement={mode}" for mode in _MODES}
    for name, flags in (variants | {"hybrid, one switch away": _PLAIN_SEARCH}).items():
        run, cpu_seconds = _train(bench, f"--timesteps 12k {flags}")
        played = bench.anna("eval --cpu-threads 1 --no-baselines --model", run["model"])
        figures = {key: played[key] for key in ("cost", "cost_ratio_to_optimum", "macro_at_cap")}
        bench.note(name, **figures, cpu_seconds=cpu_seconds)


def drag_recovery(bench: Bench) -> None:
    """What one network pays while the agent learns on it, around a change in every cell's pattern."""
    flags = (
        f"--num-envs 1 --set traffic=sudden --set change_days={_CHANGE_DAY} --timesteps {96 * _CHANGE_DAY}"
    )
    run, cpu_seconds = _train(bench, flags)
    with next(Path(run["run_dir"]).rglob("days.csv")).open(newline="") as file:
        days = [(float(day["cost"]), float(day["optimum"])) for day in csv.DictReader(file)]
    ratios = {}
    for first, last in ((-10, 0), (0, 2), (2, 10), (10, 20), (20, 30)):
        costs, optima = zip(*days[_CHANGE_DAY + first : _CHANGE_DAY + last], strict=True)
        ratios[f"days_{_CHANGE_DAY + first + 1}_to_{_CHANGE_DAY + last}"] = sum(costs) / sum(optima)
    before, *_, after = ratios.values()
    met = after <= max(before, _NEAR_OPTIMUM)
    bench.note("cost over the optimum", met=met, **ratios, cpu_seconds=cpu_seconds)


def drag_100_cells(bench: Bench) -> None:
    run, cpu_seconds = _train(bench, "--set cells=100 --num-envs 4 --timesteps 2400")
    played = bench.anna("eval --cpu-threads 1 --model", run["model"])
    ratio, others = played["cost_ratio_to_all_on"], _ratios(played, "cost_ratio_to_all_on")
    bench.note("cost over all on", met=ratio < 1, drag=ratio, **others, cpu_seconds=cpu_seconds)


def _train(bench: Bench, flags: str) -> tuple[Measured, float]:
    """With the whole command's CPU seconds."""
    before = os.times()
    run = bench.anna(f"train --scene drag --cpu-threads 1 {flags}")
    after = os.times()
    return run, after.children_user + after.children_system - before.children_user - before.children_system


def _ratios(played: Measured, metric: str) -> dict[str, float]:
    return {name: score[metric] for name, score in played["baselines"].items()}
