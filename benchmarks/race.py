"""Training against the clock: snapshots are taken on the way, and scored once the clock has stopped.

Run as `python -m benchmarks.race ENTRIES [GODOT]`, with a JSON list of [settings, seconds] for one level, it
prints the speed of each entry. Given a Godot to judge in, it also prints when each reached 90% success.
"""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch

from anna.core.config import Config
from anna.core.seeds import Stream, stream_seed
from anna.core.system.scratch import passing_log_dir
from anna.training.api import request_for
from anna.training.evaluation.episodes import play
from anna.training.models.model import Model
from anna.training.runs.monitor import Monitor
from anna.training.runs.run import TrainingRun
from anna.training.scenes.opening import configure, open_scene

TARGET = 0.9
EPISODES = 200
_SPACING = 1.08  # each snapshot is at least this many times as late as the one before
_STRIDE = 3  # snapshots, while success is still far off


class Race(TrainingRun):
    """Training as `anna train` does it, up to a time limit. The clock starts at the first step."""

    def __init__(self, scene: Monitor, model: Model, config: Config, time_limit: float) -> None:
        seed = stream_seed(config.run.seed, Stream.TRAIN)
        super().__init__(scene, seed=seed, steps=0, total_steps=config.run.timesteps)
        self.learner = model.learner
        self.snapshots: list[tuple[float, int, dict[str, Any]]] = []  # seconds, steps and weights
        self.steps_per_second = 0.0  # up to the latest update, so that learning has its full share
        self._time_limit = time_limit

    @property
    def remaining(self) -> int:
        return 0 if self.seconds >= self._time_limit else super().remaining

    def tick(self, steps: int, metrics: Mapping[str, float] | None = None) -> None:
        super().tick(steps, metrics)
        if steps:  # a tick with no steps follows each update
            return
        if self.remaining or not self.steps_per_second:
            self.steps_per_second = self.steps / self.seconds
        if not self.snapshots or self.seconds >= _SPACING * self.snapshots[-1][0] or not self.remaining:
            self.snapshots.append((self.seconds, self.steps, self.learner.weights()))


Judge = Callable[[Race, int], float]


def train(settings: Mapping[str, Any], seconds: float) -> Race:
    config = configure(request_for(settings))
    if config.algorithm.name != "ppo":
        torch.set_num_threads(1)  # SB3's small batches are fastest so, and the games keep their cores
    seed = stream_seed(config.run.seed, Stream.TRAIN)
    with passing_log_dir() as logs, open_scene(config, "train", seed, logs) as scene:
        model = Model.untrained(config, scene)
        scene.start()
        race = Race(Monitor(scene), model, config, seconds)
        model.learner.learn(race.scene, race)
    race.tick(0)  # the last weights, at the time limit
    return race


@contextmanager
def judging(**settings: Any) -> Iterator[Judge]:
    """The success of a snapshot, on episodes that no training has. They are the same for every entry."""
    config, seed = configure(request_for(settings)), stream_seed(0, Stream.EVALUATE)
    with passing_log_dir() as logs, open_scene(config, "eval", seed, logs, EPISODES) as scene:
        scene.start()
        torch.set_num_threads(1)

        @cache
        def judge(race: Race, index: int) -> float:
            race.learner.load_weights(race.snapshots[index][2])
            policy = race.learner.policy(sample=config.run.sample_actions, seed=seed)
            success = play(scene, policy, EPISODES, seed).success
            assert success is not None
            return float(success.mean())

        yield judge


def first_to_pass(race: Race, in_twin: Judge, in_godot: Judge) -> dict[str, Any]:
    """The first snapshot that passes in Godot, or else the last. The twin sets aside those far below."""
    count = len(race.snapshots)
    near = next((index for index in range(0, count, _STRIDE) if in_twin(race, index) >= TARGET - 0.2), count)
    hopeful = (i for i in range(max(0, near - _STRIDE + 1), count) if in_twin(race, i) >= TARGET - 0.03)
    index = next((index for index in hopeful if in_godot(race, index) >= TARGET), count - 1)
    seconds, steps, _ = race.snapshots[index]
    success = in_godot(race, index)
    return {"reached": success >= TARGET, "seconds": seconds, "steps": steps, "success": success}


def results(entries: list[tuple[dict[str, Any], float]], godot_bin: str | None) -> list[dict[str, Any]]:
    races = [train(*entry) for entry in entries]
    rows = [{"steps_per_second": race.steps_per_second} for race in races]
    if not godot_bin:
        return rows
    level = {"scene": entries[0][0]["scene"], "godot_bin": godot_bin}
    with judging(**level, engine="twin") as in_twin, judging(**level, engine="godot") as in_godot:
        return [row | first_to_pass(race, in_twin, in_godot) for row, race in zip(rows, races, strict=True)]


if __name__ == "__main__":
    print(json.dumps({"results": results(json.loads(sys.argv[1]), next(iter(sys.argv[2:]), None))}))
