"""DQN and the DDPG family: their scores, and their speed beside Stable-Baselines3's."""

import json
import statistics
from collections.abc import Callable
from pathlib import Path

import numpy as np
from gymnasium import spaces
from matplotlib.figure import Figure

from anna.core.system.machine import usable_cores
from anna.rl.replay.steps import Replay
from benchmarks.measure import RESULTS, SEEDS, Bench, Measured
from benchmarks.sb3_off_policy import DQN_WARM_UP

PENDULUM = "--scene gym:Pendulum-v1 --timesteps 20k"
_PONG_SPEED_STEPS = 1400
_PONG_SPEED_TARGETS = {"dqn, the same work": 1.5, "dqn, double, dueling and prioritized": 1.3}
_SMOOTHED_GAMES = 16


def ddpg(bench: Bench) -> None:
    theirs = bench.python("benchmarks.sb3_off_policy", "ddpg", 20_000, usable_cores())["seconds"]
    scores, runs = _seeds(bench, f"{PENDULUM} --algo ddpg")
    seconds = statistics.mean(run["seconds"] for run in runs)
    met = scores["mean"] >= -160 and seconds <= theirs / 2
    bench.note("ddpg, Pendulum", met=met, **scores, seconds=seconds, sb3=theirs, ratio=seconds / theirs)


def wolpertinger(bench: Bench) -> None:
    scores, _ = _seeds(bench, f"{PENDULUM} --algo wolpertinger --set actions=1M")
    bench.note("wolpertinger, Pendulum, a million actions", met=scores["mean"] >= -200, **scores)


def wolpertinger_cost(bench: Bench) -> None:
    """Acting and learning together, with a short warm-up. It includes building the search tree."""
    train = "train --scene gym:Pendulum-v1 --timesteps 4k --num-envs 2 --set learning_starts=100 --algo"
    plain = 1000 / bench.anna(f"{train} ddpg")["steps_per_second"]
    bench.note("ddpg", ms_a_step=plain)
    for power in range(3, 7):
        cost = 1000 / bench.anna(f"{train} wolpertinger --set actions={10**power}")["steps_per_second"]
        bench.note(f"{10**power:,} actions", ms_a_step=cost, ratio=cost / plain)


def rdpg(bench: Bench) -> None:
    """Both take the scene's own budget."""
    forgetful, _ = _seeds(bench, "--scene pendulum-no-velocity --algo ddpg")
    bench.note("ddpg, Pendulum without velocity", met=None, **forgetful)
    scores, runs = _seeds(bench, "--scene pendulum-no-velocity --algo rdpg")
    met = scores["mean"] >= -250 and min(scores.values()) > max(forgetful.values()) + 100
    seconds = statistics.mean(run["seconds"] for run in runs)
    bench.note("rdpg, Pendulum without velocity", met=met, **scores, seconds=seconds)


def dqn(bench: Bench) -> None:
    scores, runs = _seeds(bench, "--scene gym:CartPole-v1 --algo dqn --timesteps 50k --num-envs 8")
    seconds = statistics.mean(run["seconds"] for run in runs)
    bench.note("dqn, CartPole", met=scores["mean"] >= 475, **scores, seconds=seconds)


def pong_speed(bench: Bench) -> None:
    """The same network, batch and updates a step as SB3's, without and with all that `dqn` adds to it."""
    steps = _PONG_SPEED_STEPS
    train = f"train --scene atari:Pong --timesteps {steps} --set learning_starts={DQN_WARM_UP}"
    plain = "--set double=false --set dueling=false --set priority_alpha=0 --set n_steps=1"
    contenders: list[Callable[[int], Measured]] = [
        lambda seed: bench.python("benchmarks.sb3_off_policy", "dqn", steps, usable_cores(), seed),
        lambda seed: bench.anna(f"{train} {plain} --seed {seed}"),
        lambda seed: bench.anna(f"{train} --seed {seed}"),
    ]
    speeds: list[dict[str, float]] = [{} for _ in contenders]
    for turn, seed in enumerate(SEEDS):
        for index in np.roll(range(len(contenders)), turn):  # each goes first once
            speeds[index][f"seed_{seed}"] = contenders[index](seed)["steps_per_second"]
    theirs = statistics.mean(speeds[0].values())
    bench.note("SB3's DQN", met=None, **speeds[0], steps_per_second=theirs)
    for (what, target), each in zip(_PONG_SPEED_TARGETS.items(), speeds[1:], strict=True):
        own = statistics.mean(each.values())
        bench.note(what, met=own >= target * theirs, **each, steps_per_second=own, ratio=own / theirs)
    frames = spaces.Box(0, 255, (4, 84, 84), np.uint8)
    size = Replay(frames, spaces.Discrete(6), 100, gamma=1, frame_stack=True).ring.entry_bytes
    bench.note("a transition", met=size <= 8000, bytes=size)


def pong(bench: Bench) -> None:
    """An hour at most, on one thread. It draws benchmarks/results/pong.png, for the docs."""
    run = bench.anna("train --scene atari:Pong --profile atari-small --cpu-threads 1 --set max_hours=0.995")
    score = bench.anna("eval --no-baselines --model", run["model"])["mean_return"]
    draw_pong(Path(run["run_dir"]), score, RESULTS / "pong.png")
    bench.note("Pong, 30 games", met=score > 0, score=score, steps=run["timesteps"], seconds=run["seconds"])


def draw_pong(run_dir: Path, score: float, path: Path) -> None:
    rows = [json.loads(line) for line in (run_dir / "metrics.jsonl").read_text().splitlines()]
    steps, scores = _games(rows)
    smooth = [scores[max(0, end - _SMOOTHED_GAMES) : end].mean() for end in range(1, len(scores) + 1)]
    figure = Figure((7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="0.8", linewidth=1)
    axes.plot(steps / 1000, scores, ".", color="C0", alpha=0.3, label="a training game")
    axes.plot(steps / 1000, smooth, color="C0", label=f"mean of the last {_SMOOTHED_GAMES}")
    axes.plot(rows[-1]["steps"] / 1000, score, "D", color="C1", label=f"final model, 30 games: {score:+.1f}")
    axes.set(title="dqn on atari:Pong, profile atari-small", ylabel="score", ylim=(-22, 22))
    axes.set(xlabel="thousands of agent steps (4 frames each)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def _games(rows: list[dict[str, float]]) -> tuple[np.ndarray, np.ndarray]:
    """When each game ended and its score, from the log's running sums. Games that end together share one."""
    steps: list[float] = []
    scores: list[float] = []
    for row in rows:
        count = int(row["episode/count"])
        if new := count - len(scores):
            scores += [(row["episode/return_sum"] - sum(scores)) / new] * new
            steps += [row["steps"]] * new
    return np.array(steps), np.array(scores)


def _seeds(bench: Bench, flags: str) -> tuple[dict[str, float], list[Measured]]:
    """The mean return of 100 episodes for each seed, and over all of them."""
    scores, runs = {}, []
    for seed in SEEDS:
        runs.append(run := bench.anna(f"train {flags} --seed {seed}"))
        played = bench.anna(
            f"eval --no-baselines --episodes 100 --num-envs 100 --seed {seed} --model", run["model"]
        )
        scores[f"seed_{seed}"] = played["mean_return"]
    return scores | {"mean": statistics.mean(scores.values())}, runs
