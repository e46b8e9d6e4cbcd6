"""battle: strength by the course's protocol, QMIX, and the speed of collecting play.

The course's red.pt states no licence and is not shipped. Name a copy in BATTLE_RED_PT to play against it.
"""

import json
import os
import time
from pathlib import Path

import numpy as np
import torch
from magent2.environments import battle_v4

import anna
from anna.core.config import Request
from anna.core.registry import Registry
from anna.training.models.model import Model
from anna.training.scenes.opening import open_scene
from benchmarks.measure import SEEDS, Bench, Measured

_FIGURES = ("win_rate", "mean_return", "kills", "losses")
_BEST_PUBLISHED_REWARD = 4.83
_MOST_MEGABYTES = 2000
_SECONDS = 5


def battle(bench: Bench) -> None:
    """The default run. The time is the whole command's, and the memory its peak, replay included."""
    for seed in SEEDS:
        run = bench.anna(f"train --scene battle --seed {seed} --model-out {seed}.zip")
        met = run.seconds <= 600 and run.megabytes < _MOST_MEGABYTES
        bench.note(f"seed {seed}", met=met, seconds=run.seconds, megabytes=run.megabytes)
        played = _play(bench, run, "random")
        bench.note(f"seed {seed} against random", met=played["win_rate"] == 1, **played)
        bench.note(f"seed {seed} against scripted", met=None, **_play(bench, run, "scripted"))
        if red := os.environ.get("BATTLE_RED_PT"):
            played = _play(bench, run, Path(red).absolute())
            met = played["win_rate"] == 1 and played["mean_return"] >= _BEST_PUBLISHED_REWARD
            bench.note(f"seed {seed} against red.pt", met=met, **played)
        else:
            bench.note(f"seed {seed} against red.pt", skipped="BATTLE_RED_PT is not set")


def qmix(bench: Bench) -> None:
    """On the full map, against random."""
    for seed in SEEDS:
        run = bench.anna(f"train --scene battle --algo qmix --opponent random --timesteps 400k --seed {seed}")
        played = _play(bench, run, "random")
        met = played["win_rate"] >= 0.9 and run.megabytes < _MOST_MEGABYTES
        bench.note(f"QMIX, seed {seed}", met=met, seconds=run.seconds, megabytes=run.megabytes, **played)


def collection(bench: Bench) -> None:
    """Self-play with no learning, on one thread, against one forward pass for each agent on the AEC API."""
    rates = bench.python("benchmarks.battle")
    for network, (batched, by_agent) in rates.report.items():
        ratio = batched / by_agent
        bench.note(f"{network} network", met=ratio >= 10, steps_per_second=batched, aec=by_agent, ratio=ratio)


def _play(bench: Bench, run: Measured, opponent: object) -> dict[str, float]:
    played = bench.anna("eval --no-baselines --model", run["model"], "--opponent", opponent)
    return {name: played[name] for name in _FIGURES}


def _batched(scene: anna.Scene, policy: anna.Policy) -> float:
    step, steps, began = scene.reset(1), 0, time.process_time()
    while (seconds := time.process_time() - began) < _SECONDS:
        assert step.alive is not None
        steps += int(step.alive.sum())
        step = scene.step(policy.act(step.obs, np.zeros(scene.rows, bool)))
    return steps / seconds


def _by_agent(policy: anna.Policy) -> float:
    env = battle_v4.env(max_cycles=300)
    steps, began = 0, time.process_time()
    while True:
        env.reset(seed=1 + steps)
        for _ in env.agent_iter():
            obs, _, terminated, truncated, _ = env.last()
            ended = terminated or truncated
            env.step(None if ended else int(policy.act(obs[None], np.zeros(1, bool))[0]))
            steps += not ended
            if (seconds := time.process_time() - began) >= _SECONDS:
                return steps / seconds


def _rates(profile: str | None) -> tuple[float, float]:
    """Steps for each second of CPU time, with the same network on both sides of the comparison."""
    settings = {"scene": "battle", "opponent": "self", "num_envs": 6, "device": "cpu", "profile": profile}
    config = Request(Registry(), settings).resolve()
    with open_scene(config, "probe", 1, Path("logs")) as scene:
        policy = Model.untrained(config, scene).learner.policy(sample=False, seed=0)
        scene.start()
        return _batched(scene, policy), _by_agent(policy)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(json.dumps({"default": _rates(None), "course's": _rates("battle-course")}))
