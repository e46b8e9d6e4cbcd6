"""Training from nothing in the twin, beside the released version. It needs the git history."""

import io
import json
import os
import statistics
import subprocess
import zipfile
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

from benchmarks.measure import ENGINES, ROOT, SEEDS, Bench, Measured

_RELEASED = "bc7e267"
_CAPS = {"maze": (8, 1.5), "terrace": (30, 2)}  # seconds to reach 90% in, for that version and for this


def unpack_release(bench: Bench) -> str:
    """Return a `PYTHONPATH` on which anna and its benchmarks are the released ones."""
    command = ["git", "archive", "--format=zip", _RELEASED, "anna", "benchmarks"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
    with zipfile.ZipFile(io.BytesIO(archive.stdout)) as files:
        files.extractall(bench.folder / "released")
    return str(bench.folder / "released")


def twin_against_released(bench: Bench) -> None:
    released = unpack_release(bench)
    _speed(bench, released)
    _time_to_success(bench, released)


def _speed(bench: Bench, released: str) -> None:
    def turn(repeat: int, seed: int, steps: int) -> list[Measured]:
        line = f"train --scene maze --engine twin --no-verify --action-repeat {repeat} --seed {seed}"
        line += f" --timesteps {steps} --cpu-threads"
        with patch.dict(os.environ, PYTHONPATH=released):
            then = bench.anna(line, 2)
        return [then, *(bench.anna(line, cores, "--from-scratch") for cores in (2, 1))]

    turn(4, 0, 64)  # fills both versions' caches
    lines = []
    for repeat in (1, 4):
        turns = [turn(repeat, seed, bench.scaled(2_000_000)) for seed in SEEDS]
        then, two, one = ([run["steps_per_second"] for run in runs] for runs in zip(*turns, strict=True))
        gain, scaling, size = _ratio(two, then), _ratio(two, one), max(each[1].megabytes for each in turns)
        name = f"{repeat} tick{'s' * (repeat > 1)} a step"
        bench.note(name, met=gain >= 2 and size < 1000, released=then, now=two, ratio=gain, megabytes=size)
        bench.note(f"{name}, two cores against one", met=scaling >= 1.7, one_core=one, ratio=scaling)
        cells = [", ".join(f"{speed / 1000:.0f}k" for speed in speeds) for speeds in (then, two, one)]
        lines.append([name, *cells, f"{gain:.2f}", f"{scaling:.2f}", f"{size:.0f} MB"])
    bench.table(["steps/s", _RELEASED, "now", "on one core", "gain", "two cores to one", "memory"], lines)


def _time_to_success(bench: Bench, released: str) -> None:
    def race(level: str, cap: float) -> list[dict[str, Any]]:
        entries = [({"scene": level, "engine": "twin", "seed": seed}, cap) for seed in SEEDS]
        results: list[dict[str, Any]] = bench.python("benchmarks.race", json.dumps(entries), ENGINES["4"])[
            "results"
        ]
        return results

    lines = []
    for level, caps in _CAPS.items():
        with patch.dict(os.environ, PYTHONPATH=released):
            then = race(level, caps[0])
        now = race(level, caps[1])
        for seed, before, after in zip(SEEDS, then, now, strict=True):
            met = after["reached"] and after["seconds"] <= before["seconds"]
            bench.note(f"{level}, seed {seed}", met=met, **after, released_seconds=before["seconds"])
        cells = [
            ", ".join(f"{'' if r['reached'] else 'over '}{r['seconds']:.2f}" for r in each)
            for each in (then, now)
        ]
        lines.append([f"`{level}`", *cells])
    bench.table(["seconds to 90% success", _RELEASED, "now"], lines)


def _ratio(speeds: Sequence[float], others: Sequence[float]) -> float:
    return statistics.median(speed / other for speed, other in zip(speeds, others, strict=True))
