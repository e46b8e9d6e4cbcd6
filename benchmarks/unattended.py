"""Curricula, the harness, Odisea's bridge, and runs that are left alone."""

import shutil

from benchmarks.measure import ENGINES, ROOT, SEEDS, Bench
from benchmarks.night import long_run, random_kills


def harness(bench: Bench) -> None:
    """The default harness. The figures are the best model's on episodes that did not choose it."""
    for seed in SEEDS:
        run = bench.anna(f"harness --rounds 3 --seed {seed} --godot-bin", ENGINES["4"])
        names = ("success_rate", "direction_score", "fast_success_score", "wall_touch_ratio")
        figures = {name: run["final_metrics"][name] for name in names}
        rounds = run["rounds_completed"]
        bench.note(
            f"harness, seed {seed}", met=run["targets_met"], seconds=run.seconds, rounds=rounds, **figures
        )


def short_curriculum(bench: Bench) -> None:
    stages = "--stage TestScene_RL:8000 --stage TestScene_RL_2:16000"
    for seed in SEEDS:
        run = bench.anna(f"curriculum --from-scratch {stages} --no-verify --seed {seed}")
        played = bench.anna(
            "eval --set baseline_episodes=200 --model", run["model"], "--godot-bin", ENGINES["4"]
        )
        success, chance = played["success_rate"], played["baselines"]["random"]["success_rate"]
        bench.note(f"short curriculum, seed {seed}", met=success > chance, success=success, random=chance)


def odisea(bench: Bench) -> None:
    """Default training through Odisea's bridge, on a stand-in for that game."""
    shutil.copytree(ROOT / "benchmarks/odisea_game", bench.folder, dirs_exist_ok=True)
    baseline = bench.baseline(ENGINES["3.6"])
    speed = bench.anna("train --scene TestScene_RL_2 --timesteps 100k --godot-bin", ENGINES["3.6"])[
        "steps_per_second"
    ]
    figures = {"steps_per_second": speed, "baseline": baseline, "ratio": speed / baseline}
    bench.note("Odisea's bridge", met=speed >= 4 * baseline, **figures)


def kills(bench: Bench) -> None:
    figures = random_kills(ENGINES["3.6"], bench.folder)
    sound = not figures["unreadable_files"] and not figures["orphans"]
    bench.note("kills", met=sound and figures["most_steps_lost"] <= figures["checkpoint_every"], **figures)


def memory(bench: Bench) -> None:
    figures = long_run(ENGINES["4"], bench.folder)
    flat = all(figures[f"{who}_late_mb"] < 1.05 * figures[f"{who}_early_mb"] for who in ("trainer", "games"))
    bench.note("long run", met=flat, **figures)
