"""The examples with their own settings, against baseline B's method on the same game."""

import shutil

from anna.plugins.godot.agents import RECOMMENDED
from benchmarks.measure import ENGINES, ROOT, Bench


def make_example(bench: Bench, name: str, version: str) -> Bench:
    """A fresh copy for that engine, with the addon."""
    project = Bench(bench.folder / f"{name}-{version}")
    leftovers = shutil.ignore_patterns("addons", "agents", ".*")
    shutil.copytree(ROOT / "examples" / name, project.folder, ignore=leftovers)
    if version != "4":
        settings = project.folder / "project.godot"
        settings.write_text(settings.read_text().replace("config_version=5", "config_version=4"))
    project.anna("init")
    return project


def own_agents(bench: Bench) -> None:
    """Each must also learn. Its success is over 200 episodes that training never saw."""
    for name in ("racer", "balance"):
        for version, godot in ENGINES.items():
            project = make_example(bench, name, version)
            baseline = bench.python(
                "benchmarks.baseline_agents", godot, project.folder, RECOMMENDED["action_repeat"]
            )
            run = project.anna("train --godot-bin", godot)
            ratio = run["steps_per_second"] / baseline["steps_per_second"]
            success = project.success(run["model"], godot)
            bench.note(
                f"{name}, Godot {version}",
                met=ratio >= 4 and success >= 0.9,
                steps_per_second=run["steps_per_second"],
                baseline_b=baseline["steps_per_second"],
                ratio=ratio,
                seconds=run.seconds,
                success=success,
            )
