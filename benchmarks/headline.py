"""The figures at the top of the performance page: anna beside the baselines and the engine's own limit."""

import json
import os
import statistics
import subprocess
import sys
import time
from typing import Any, NamedTuple
from unittest.mock import patch

from anna.core.system.machine import usable_cores
from benchmarks.measure import ENGINES, SEEDS, Bench, Measured

PLACES: dict[str, dict[str, Any]] = {
    "Godot 3.6": {"engine": "godot", "godot_bin": ENGINES["3.6"]},
    "Godot 4.6": {"engine": "godot", "godot_bin": ENGINES["4"]},
    "the twin": {"engine": "twin"},
}
_SB3 = {"algo": "sb3-ppo", "timesteps": "100M"}  # it follows no schedule, so the clock alone ends it
_METHOD_A = _SB3 | {"num_envs": 1, "godot.agents_per_game": 1}
_METHOD_B = _SB3 | {"num_envs": 2, "godot.agents_per_game": 16, "sb3-ppo.n_steps": 32}


class Contender(NamedTuple):
    name: str
    place: str
    cap: float  # seconds
    settings: dict[str, Any]
    seeds: tuple[int, ...] = (0,)


def startup(bench: Bench) -> None:
    """What a command takes besides training. The first run also fills the cache for the other benchmarks."""

    def seconds(*arguments: str) -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - began

    def besides_training(run: Measured) -> float:
        return run.seconds - run["seconds"]

    brief = "train --from-scratch --scene pillars --no-verify --timesteps 64"
    bench.anna(brief, *_flags("the twin"))
    figures = {
        "`anna --help`": statistics.median(seconds("-m", "anna", "--help") for _ in range(5)),
        "importing Typer and pluggy alone": seconds("-c", "import typer, pluggy"),
        "importing PyTorch and Stable-Baselines3 alone": seconds("-c", "import stable_baselines3"),
    }
    for place in PLACES:
        figures[f"`anna train` in {place}, all but training"] = besides_training(
            bench.anna(brief, *_flags(place))
        )
    with patch.dict(os.environ, ANNA_CACHE_DIR=str(bench.folder / "cache")):
        first = bench.anna(brief, *_flags("the twin"))
    figures["the same on the first run ever, which compiles"] = besides_training(first)
    whole = bench.anna(
        f"train --from-scratch --scene pillars --timesteps {bench.scaled(600_000)} --godot-bin", ENGINES["4"]
    )
    figures["all of `anna train --scene pillars`, with its check in Godot 4.6"] = whole.seconds
    figures["of which training"] = whole["seconds"]
    for what, took in figures.items():
        bench.note(what, seconds=took)
    bench.table(["", "seconds"], [[what, _seconds(took)] for what, took in figures.items()])


def speed(bench: Bench) -> None:
    """Training on pillars at repeat 1. The twin is set against the faster baseline A."""
    rows = ("baseline A", "baseline B", "stock SB3", "anna", "the engine's limit")
    speeds: dict[str, dict[str, float]] = {row: {} for row in rows}
    entries = [(_stock_sb3(place) | PLACES[place] | {"action_repeat": 1}, 6) for place in PLACES]
    for place, result in zip(PLACES, _race(bench, "pillars", entries), strict=True):
        speeds["stock SB3"][place] = result["steps_per_second"]
    successes, megabytes = [], []
    for place, settings in PLACES.items():
        level = ("--scene", "pillars", "--action-repeat", 1, *_flags(place))
        if godot := settings.get("godot_bin"):
            speeds["baseline A"][place] = bench.baseline(godot, "A")
            speeds["baseline B"][place] = bench.baseline(godot, "B")
        limit = bench.anna(f"probe --seconds {3 * bench.scale}", *level)
        run = bench.anna(
            f"train --from-scratch --no-verify --timesteps {bench.scaled(600_000 if godot else 2_000_000)}",
            *level,
        )
        speeds["anna"][place] = run["steps_per_second"]
        speeds["the engine's limit"][place] = limit["steps_per_second"]
        successes.append(bench.success(run["model"], godot or ENGINES["4"], "--episodes", bench.scaled(200)))
        megabytes.append(run.megabytes)
        ratio = run["steps_per_second"] / _baseline_for(place, speeds)
        met = ratio >= (25 if godot else 200) and successes[-1] >= 0.95 and run.megabytes < 1500
        figures = {row: by_place[place] for row, by_place in speeds.items() if place in by_place}
        bench.note(place, met=met, **figures, ratio=ratio, success=successes[-1], megabytes=run.megabytes)

    def cell(row: str, place: str) -> str:
        if place not in speeds[row]:
            return ""
        ratio = speeds[row][place] / _baseline_for(place, speeds)
        return f"{speeds[row][place]:,.0f}" + ("" if row == "baseline A" else f" ({_ratio(ratio)})")

    bench.table(
        ["steps/s (× baseline A)", *PLACES],
        [
            *([row, *(cell(row, place) for place in PLACES)] for row in rows),
            ["anna's success in Godot", *(f"{success:.1%}" for success in successes)],
            ["anna's peak memory, all processes", *(f"{size:,.0f} MB" for size in megabytes)],
        ],
    )


def time_to_success(bench: Bench) -> None:
    """From the first step to 90% success in Godot 4.6, all on anna's own task, observations and repeat."""
    fields = {
        "pillars": [
            Contender("baseline A", "Godot 4.6", 45, _METHOD_A),
            Contender("baseline B", "Godot 4.6", 15, _METHOD_B),
            Contender("stock SB3", "Godot 4.6", 10, _stock_sb3("Godot 4.6")),
            Contender("stock SB3", "the twin", 3, _stock_sb3("the twin")),
            Contender("anna", "Godot 3.6", 6, {}, SEEDS),
            Contender("anna", "Godot 4.6", 6, {}, SEEDS),
            Contender("anna", "the twin", 2, {}, SEEDS),
        ],
        "maze": [
            Contender("baseline A", "Godot 4.6", 60, _METHOD_A),
            Contender("baseline B", "Godot 4.6", 15, _METHOD_B),
            Contender("stock SB3", "Godot 4.6", 10, _stock_sb3("Godot 4.6")),
            Contender("stock SB3", "the twin", 3, _stock_sb3("the twin")),
            Contender("anna", "Godot 4.6", 6, {}, SEEDS),
            Contender("anna", "the twin", 2, {}, SEEDS),
        ],
    }
    lines = []
    for level, field in fields.items():
        entries = [
            (each.settings | PLACES[each.place] | {"seed": seed}, each.cap)
            for each in field
            for seed in each.seeds
        ]
        results = iter(_race(bench, level, entries, ENGINES["4"]))
        for name, place, _, _, seeds in field:
            own = [next(results) for _ in seeds]
            for seed, result in zip(seeds, own, strict=True):
                met = result["reached"] if name == "anna" else None
                bench.note(f"{level}, {name} in {place}, seed {seed}", met=met, **result)
            times = ", ".join(map(_time_taken, own))
            steps = ", ".join(f"{result['steps'] / 1000:,.0f}k" for result in own)
            rate = statistics.median(result["steps_per_second"] for result in own)
            lines.append([f"`{level}`", f"{name} in {place}", times, steps, f"{rate:,.0f}"])
    bench.table(["level", "", "time to 90% success", "steps", "steps/s"], lines)


def _stock_sb3(place: str) -> dict[str, Any]:
    """SB3's PPO on anna's batch, with anna's sizes and rates, since its defaults are made for one agent."""
    games = min(usable_cores(), 8)
    own = {
        "n_steps": 16_384 // (1024 if place == "the twin" else 64 * games),
        "batch_size": 1024,
        "n_epochs": 1,
    }
    rates = {
        "learning_rate": 5e-3,
        "gamma": 0.98,
        "ent_coef": 0.01,
        "policy_kwargs": {"activation_fn": "relu"},
    }
    return _SB3 | {"num_envs": games} | {f"sb3-ppo.{name}": value for name, value in (own | rates).items()}


def _race(bench: Bench, level: str, entries: list[tuple[dict[str, Any], Any]], *judge: str) -> list[Any]:
    told = [(settings | {"scene": level}, cap * bench.scale) for settings, cap in entries]
    return bench.python("benchmarks.race", json.dumps(told), *judge)["results"]


def _flags(place: str) -> list[str]:
    return [f"--{key.replace('_', '-')}={value}" for key, value in PLACES[place].items()]


def _baseline_for(place: str, speeds: dict[str, dict[str, float]]) -> float:
    return speeds["baseline A"].get(place) or max(speeds["baseline A"].values())


def _time_taken(result: dict[str, Any]) -> str:
    took = f"{_seconds(result['seconds'])} s"
    return took if result["reached"] else f"over {took} ({result['success']:.0%} by then)"


def _seconds(value: float) -> str:
    return f"{value:.{2 if value < 1 else 1 if value < 20 else 0}f}"


def _ratio(value: float) -> str:
    return f"{value:.{1 if value < 10 else 0}f}×"
