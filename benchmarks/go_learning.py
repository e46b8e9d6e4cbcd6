"""anna-go: the default run of go-dagger against its opponents, and the speed of KataGo's labels."""

import json
import os
from itertools import pairwise
from pathlib import Path

from benchmarks.measure import Bench, Measured

_MOST_SECONDS = 3600
_LEAST_WIN_RATES = {"random": 0.98, "gnugo:1": 0.3, "gnugo:10": None}
_GAMES_TO_LABEL = {("b6", 1): 20, ("b10", 1): 20, ("b6", 64): 1}


def go_learning(bench: Bench) -> None:
    """Each match is 100 games on seeds that training never saw, with the colours alternating."""
    run, cpu_seconds = _with_cpu_seconds(bench, "train --scene go")
    bench.note("training", met=run.seconds <= _MOST_SECONDS, seconds=run.seconds, cpu_seconds=cpu_seconds)
    lines = map(json.loads, Path(run["run_dir"], "metrics.jsonl").read_text().splitlines())
    lost = {line["learner/round"]: line["learner/points_lost"] for line in lines if "learner/round" in line}
    falls = all(later < earlier for earlier, later in pairwise(lost.values()))
    bench.note("points lost on held-out games", met=falls, **{f"round_{n:g}": lost[n] for n in lost})
    for opponent, least in _LEAST_WIN_RATES.items():
        played = bench.anna(f"eval --no-baselines --opponent {opponent} --model", run["model"])
        rate, (low, high) = played["win_rate"], played["win_rate_interval"]
        met = None if least is None else rate >= least
        bench.note(f"against {opponent}", met=met, win_rate=rate, low=low, high=high, lead=played["lead"])


def go_labelling(bench: Bench) -> None:
    """Random games of 50 moves on 9x9. The whole command counts, with its start."""
    for (network, visits), games in _GAMES_TO_LABEL.items():
        name = f"{network}-{visits}"
        players = "--black random --white random --seed 0 --size 9 --max-moves 50 --sleep-s 0 --foreground"
        bench.anna(f"go harden {players} --max-games {games} --out-dir {name}")
        flags = f"--network {network} --visits {visits} --cpu-threads 1 --out {name}"
        labelled, cpu_seconds = _with_cpu_seconds(bench, f"go label {name} {flags}")
        bench.note(f"{network}, {visits} visit(s)", labels_per_cpu_second=labelled["labels"] / cpu_seconds)


def _with_cpu_seconds(bench: Bench, line: str) -> tuple[Measured, float]:
    before = os.times()
    run = bench.anna(line)
    after = os.times()
    return run, after.children_user + after.children_system - before.children_user - before.children_system
