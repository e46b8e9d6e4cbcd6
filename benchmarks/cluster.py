"""Ray against local processes on the same cores, and the costs that say where scaling stops.

Both sides run on the head of the two nodes. There, `python -m benchmarks.cluster STEPS` measures the games.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import anna
from benchmarks.cluster_nodes import ADDRESS, NoNamespacesError, TwoNodes, two_nodes
from benchmarks.measure import ENGINES, Bench

_GAMES = {"scene": "pillars", "engine": "godot", "godot_bin": ENGINES["4"], "num_envs": 2, "cpu_threads": 2}
_PILOTS = (64, 256)  # in each game
_CALLS = 300


def _with_two_nodes(measure: Callable[..., None]) -> Callable[..., None]:
    @wraps(measure)
    def benchmark(bench: Bench, *size: int) -> None:
        try:
            with two_nodes() as cluster:
                measure(bench, cluster, *size)
        except NoNamespacesError as error:
            bench.note("not run", reason=str(error))

    return benchmark


@_with_two_nodes
def ray_games(bench: Bench, cluster: TwoNodes, steps: int = 240_000) -> None:
    """Two Godot games, as local processes or one on each node. With fewer steps, anna runs fewer pilots."""
    for what, figures in _on_head(cluster, "benchmarks.cluster", steps).items():
        bench.note(what, **figures)


@_with_two_nodes
def ray_trials(bench: Bench, cluster: TwoNodes, steps: int = 400_000, trials: int = 4) -> None:
    """Trials in the twin, two at a time. Those of one step are all start-up."""

    def seconds(steps: int, trials: int, *more: object) -> float:
        line = f"sweep --scene pillars --engine twin --timesteps {steps} --seeds {trials} --set episodes=2"
        began = time.perf_counter()
        _on_head(cluster, "anna", *line.split(), *more, "--json")
        return time.perf_counter() - began

    def compare(what: str, steps: int, trials: int) -> tuple[float, float]:
        local, ray = seconds(steps, trials, "--cpu-threads", 2), seconds(steps, trials, "--ray", ADDRESS)
        bench.note(what, local_seconds=local, ray_seconds=ray, ratio=ray / local)
        return local, ray

    seconds(1, 2, "--ray", ADDRESS)  # each node surveys the level once
    compare(f"{trials} trials of {steps:,} steps", steps, trials)
    few, many = compare("2 empty trials", 1, 2), compare("4 empty trials", 1, 4)
    local, ray = (more - less for less, more in zip(few, many, strict=True))
    bench.note("a trial's start-up", local_seconds=local, ray_seconds=ray)


def _on_head(cluster: TwoNodes, module: str, *arguments: object) -> dict[str, Any]:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = cluster.python(cluster.home, "-m", module, *arguments, **pipes)
    out, err = process.communicate()
    if process.returncode:
        raise subprocess.SubprocessError(f"{module} failed:\n{err[-2000:]}")
    return json.loads(out)


class _Meter(anna.Listener):
    """The steps, the time and this process's CPU time at each report."""

    def __init__(self) -> None:
        self.readings = [np.array([0, time.perf_counter(), time.process_time()])]

    def on_progress(self, progress: anna.Progress) -> None:
        self.readings.append(np.array([progress.steps, time.perf_counter(), time.process_time()]))


def _train(steps: int, pilots: int, ray: str | None) -> dict[str, float]:
    settings: dict[str, Any] = {**_GAMES, "timesteps": steps, "agents_per_game": pilots, "ray": ray}
    anna.train(listeners=[meter := _Meter()], from_scratch=True, **settings)
    made, first, *_, last = meter.readings
    done, seconds, cpu_seconds = last - first
    return {"speed": done / seconds, "cpu_us": 1e6 * cpu_seconds / done, "start": (first - made)[1]}


def _group_step(pilots: int) -> dict[str, float]:
    """What the trainer spends on a step of one game, with no learner."""
    from anna.core.registry import Registry
    from anna.training.api import make_request
    from anna.training.scenes.opening import configure, open_scene

    def sent() -> int:
        wire = psutil.net_io_counters(pernic=True)["wire"]
        return wire.bytes_sent + wire.bytes_recv

    config = configure(make_request(Registry(), {**_GAMES, "agents_per_game": pilots, "ray": ADDRESS}))
    with open_scene(config, "train", 0, Path("logs")) as scene:
        scene.start()
        scene.reset(0)
        actions = np.array([scene.action_space.sample() for _ in range(scene.rows)])
        bytes_before, cpu_before = sent(), time.process_time()
        for _ in range(_CALLS):
            scene.step(actions)
        cpu, traffic = time.process_time() - cpu_before, sent() - bytes_before  # one game is across the wire
    return {"cpu_us": 1e6 * cpu / _CALLS / 2, "bytes": traffic / _CALLS / pilots}


def _round_trip_ms() -> float:
    from anna.cluster.connection import Cluster
    from anna.cluster.worker import Worker

    cluster, times = Cluster(ADDRESS), []
    worker = Worker(cluster, cluster.nodes()[1])
    worker.greet()
    for _ in range(_CALLS):
        began = time.perf_counter()
        worker.call(int)
        times.append(time.perf_counter() - began)
    cluster.close()
    return 1000 * statistics.median(times)


def _measure_games(steps: int) -> dict[str, dict[str, float]]:
    rows = {"an empty call to the other node": {"round_trip_ms": _round_trip_ms()}}
    for pilots in _PILOTS:
        group = _group_step(pilots)  # first, so that each node has surveyed the level
        local, ray = _train(steps, pilots, None), _train(steps, pilots, ADDRESS)
        rows[f"2 games of {pilots} pilots"] = {
            "local_steps_per_second": local["speed"],
            "ray_steps_per_second": ray["speed"],
            "ratio": ray["speed"] / local["speed"],
            "local_start_seconds": local["start"],
            "ray_start_seconds": ray["start"],
        }
        rows[f"costs with {pilots} pilots"] = {
            "driver_cpu_us_per_group_step": group["cpu_us"],
            "learner_cpu_us_per_step": ray["cpu_us"] - group["cpu_us"] / pilots,
            "bytes_per_step": group["bytes"],
            "ceiling_steps_per_second": 1e6 / ray["cpu_us"],
            "games_at_the_ceiling": 1e6 / ray["cpu_us"] / (local["speed"] / 2),
        }
    return rows


if __name__ == "__main__":
    print(json.dumps(_measure_games(int(sys.argv[1]))))
