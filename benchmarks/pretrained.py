"""The pretrained pilot: with no training beside a navigation mesh, and after the default `anna train`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from unittest.mock import patch

from anna.plugins.godot.names import BUNDLED
from anna.plugins.godot.pilot import BUNDLED_VIEWS
from anna.plugins.godot.pilot.source import PROJECT_FILES
from benchmarks import navigation_agent
from benchmarks.measure import ENGINES, SEEDS, Bench
from benchmarks.real_games import GAMES, Game, copies_of_games
from benchmarks.released import unpack_release
from benchmarks.unseen_levels import UNSEEN

_EVAL = "eval --model pretrained --engine godot --no-baselines"


def no_training(bench: Bench) -> None:
    """Both play the same 200 episodes in Godot."""
    lines, public = [], []
    for name, here, scene in _levels(bench):
        godot = ENGINES["4"] if scene else None
        own = here.anna(_EVAL, *(["--scene", scene, "--godot-bin", godot] if scene else []))["success_rate"]
        mesh = navigation_agent.success(here.folder, scene, godot)
        bench.note(name, met=own >= (0.97 if scene else 0.75), pretrained=own, navigation_agent=mesh)
        lines.append([name, f"{100 * own:g}", f"{100 * mesh:g}"])
        public += [own] * (not scene)
    if public:
        bench.note("public games", met=sum(public) / len(public) >= 0.9, mean=sum(public) / len(public))
    bench.table(["level", "pretrained", "NavigationAgent"], lines)


def default_training(bench: Bench) -> None:
    train_in_games(bench, GAMES, seconds=60)


def train_in_games(bench: Bench, games: Sequence[Game], seconds: float) -> None:
    """`anna train` in each imported game. The first seed also bakes the level and maps it."""
    with patch.dict(os.environ, ANNA_CACHE_DIR=str(bench.folder / "cache")):
        _train_in_games(bench, games, seconds)


def _train_in_games(bench: Bench, games: Sequence[Game], seconds: float) -> None:
    bench.anna("train --scene arena --engine twin --timesteps 64 --no-verify")  # compiles the twin
    lines = []
    for game, here in copies_of_games(bench, games).items():
        here.anna("preimport")
        runs = [here.anna(f"train --seed {seed}") for seed in SEEDS]
        rates = [run["verification"]["real"]["success_rate"] for run in runs]
        for seed, run, rate in zip(SEEDS, runs, rates, strict=True):
            figures = {"success": rate, "seconds": run.seconds, "steps": run["timesteps"]}
            bench.note(f"{game.name}, seed {seed}", met=rate >= 0.95 and run.seconds < seconds, **figures)
        cells = (f"{100 * rate:g}" for rate in rates), (f"{run.seconds:.0f}" for run in runs)
        lines.append([game.name, *map(", ".join, cells)])
    bench.table(["game", "success", "seconds"], lines)


def maze_against_released(bench: Bench) -> None:
    """The whole of `anna train --scene maze`, with its check in Godot. It needs the git history."""
    released = unpack_release(bench)
    train = f"train --scene maze --godot-bin {ENGINES['4']}"
    for seed in (None, *SEEDS):  # the first round only fills both versions' caches
        line = f"{train} --timesteps 64 --no-verify" if seed is None else f"{train} --seed {seed}"
        with patch.dict(os.environ, PYTHONPATH=released):
            then = bench.anna(line)
        now = bench.anna(line)
        if seed is not None:
            before, after = (run["verification"]["real"]["success_rate"] for run in (then, now))
            bench.note(
                f"seed {seed}",
                met=now.seconds <= then.seconds / 4 and after >= before - 0.01,
                seconds=now.seconds,
                released_seconds=then.seconds,
                success=after,
                released_success=before,
            )


def _levels(bench: Bench) -> Iterator[tuple[str, Bench, str | None]]:
    """A name, where to run, and the scene if that is not the main one."""
    yield from ((name, bench, name) for name in BUNDLED if name not in BUNDLED_VIEWS)
    (project := bench.folder / "unseen").mkdir()
    (project / "project.godot").write_text(PROJECT_FILES[4])
    for name, write in UNSEEN.items():
        yield name, replace(bench, folder=project), str(write().save(project / f"{name}.tscn"))
    yield from ((game.name, here, None) for game, here in copies_of_games(bench).items())
