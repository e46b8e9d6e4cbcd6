"""How preparing a level, and stepping in it, grow with its triangles and its area.

Run as `python -m benchmarks.scaling SIDE SQUARES`, it measures one terrain.
"""

import json
import os
import sys
import time
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measure import Bench
from benchmarks.unseen_levels import terrain

SIZES = {"base": (90, 224), "10× triangles": (90, 708), "10× area": (285, 224), "10× both": (285, 708)}


def scaling(bench: Bench) -> None:
    base = None
    for name, size in SIZES.items():
        run = bench.python("benchmarks.scaling", *size)
        base = base or run
        ratios = {f"{key}_ratio": run[key] / base[key] for key in ("prepare_seconds", "step_microseconds")}
        bench.note(name, **run.report, megabytes=run.megabytes, **ratios)


def _measure(side: float, squares: int) -> dict[str, float]:
    from anna.nav.level import Level
    from anna.nav.settings import PilotSettings, TaskSettings
    from anna.nav.task import Rules, Task
    from anna.nav.twin.pilots import TwinPilots
    from anna.nav.twin.world import DeviceWorld

    def prepare(triangles: np.ndarray) -> Task:
        count = len(triangles)
        level = Level(
            triangles=triangles.astype(np.float32),
            layers=np.ones(count, np.uint32),
            surfaces=np.zeros(count, np.uint8),
        )
        rules = Rules.for_level(level, PilotSettings(), TaskSettings(), repeat=4, seed=0)
        return Task(TwinPilots(DeviceWorld(level, rules.body), rules.body, 1024, repeat=4), rules)

    prepare(terrain(30, 9))  # loads the kernels
    triangles = terrain(side, squares)
    with TemporaryDirectory() as os.environ["ANNA_CACHE_DIR"]:  # so that no survey is found cached
        began = time.perf_counter()
        task = prepare(triangles)
        prepared = time.perf_counter()
    task.reset(0)
    for _ in range(100):
        task.send(np.tile(np.array([9, 0, 1, 0], np.float32), (1024, 1)))
        task.receive()
    step = (time.perf_counter() - prepared) / 100 / 1024
    return {"triangles": len(triangles), "prepare_seconds": prepared - began, "step_microseconds": step * 1e6}


if __name__ == "__main__":
    print(json.dumps(_measure(float(sys.argv[1]), int(sys.argv[2]))))
