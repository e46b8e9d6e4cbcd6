"""Time and success with default settings: in Godot and in the twin, from nothing."""

from benchmarks.measure import ENGINES, SEEDS, Bench


def godot(bench: Bench) -> None:
    """Default settings with --engine godot. The time is the whole command's."""
    for level, limit in (("arena", 60), ("pillars", 180)):
        for version, engine in ENGINES.items():
            run = bench.anna(f"train --from-scratch --scene {level} --engine godot --godot-bin", engine)
            success = bench.success(run["model"], engine)
            met = success >= 0.95 and run.seconds <= limit
            bench.note(f"{level}, Godot {version}", met=met, seconds=run.seconds, success=success)


def twin(bench: Bench) -> None:
    """Default settings in the twin, judged in both engines with no fine-tuning."""
    for level, limit, target in (("pillars", 15, 0.95), ("maze", 60, 0.90), ("terrace", 180, 0.85)):
        for seed in SEEDS:
            run = bench.anna(f"train --from-scratch --scene {level} --no-verify --seed {seed}")
            own = bench.anna("eval --engine twin --no-baselines --model", run["model"])["success_rate"]
            real = _in_each_engine(bench, run["model"])
            met = run["seconds"] <= limit and all(s >= target and abs(s - own) <= 0.05 for s in real.values())
            bench.note(f"{level}, seed {seed}", met=met, seconds=run["seconds"], twin=own, **real)


def cartpole(bench: Bench) -> None:
    run = bench.anna("train --scene gym:CartPole-v1")
    score = bench.anna("eval --no-baselines --model", run["model"])["mean_return"]
    bench.note("CartPole-v1", met=score >= 475, seconds=run["seconds"], mean_return=score)


def _in_each_engine(bench: Bench, model: str) -> dict[str, float]:
    return {f"godot_{version}": bench.success(model, engine) for version, engine in ENGINES.items()}
