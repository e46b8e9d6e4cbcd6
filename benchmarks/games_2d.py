"""2D: the public games as they are, the twin's speed beside 3D, and a very large tile map."""

import os
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from anna.godot.project import find_project
from anna.plugins.godot.pilot.source import PROJECT_FILES
from benchmarks.measure import ENGINES, SEEDS, Bench
from benchmarks.navigators import EXPORT, play
from benchmarks.pretrained import train_in_games
from benchmarks.real_games import Game, copies_of_games

GAMES = tuple(
    Game(f"2D {folder.replace('_', ' ')}{suffix}", f"godot-demo-projects{branch}/2d/{folder}", None, None)
    for suffix, branch in (("", ""), (" 3.x", "-3.x"))
    for folder in ("platformer", "kinematic_character", "physics_platformer", "isometric")
)
_MAPS = ((316, 63), (1000, 200))  # in tiles; the second has ten times as many
_MAP_SCENE = """[gd_scene format=3]
[ext_resource path="res://map.gd" type="Script" id="1"]
[node name="Map" type="Node2D"]
script = ExtResource("1")
"""


def no_training_2d(bench: Bench) -> None:
    lines, means = [], []
    for game, here in copies_of_games(bench, GAMES).items():
        rates = [
            here.anna(f"eval --model pretrained --no-baselines --seed {s}")["success_rate"] for s in SEEDS
        ]
        means.append(float(np.mean(rates)))
        bench.note(game.name, success=means[-1])
        lines.append([game.name, ", ".join(f"{100 * rate:g}" for rate in rates)])
    if means:
        bench.note("public 2D games", met=bool(np.mean(means) >= 0.85), mean=float(np.mean(means)))
        bench.table(["game", "pretrained"], lines)


def default_training_2d(bench: Bench) -> None:
    train_in_games(bench, GAMES, seconds=45)


def twin_speed_2d(bench: Bench) -> None:
    """Training from nothing at the default four ticks a step. The levels take turns, three times over."""
    line = f"train --engine twin --from-scratch --no-verify --timesteps {bench.scaled(1_000_000)} --scene"
    names = ("pillars", "terrace", "side-view", "top-down")
    speeds = np.median(
        [[bench.anna(line, name)["steps_per_second"] for name in names] for _ in SEEDS], axis=0
    )
    for name, speed in zip(names, speeds.tolist(), strict=True):
        ratio = speed / speeds[:2].mean()
        bench.note(name, met=bool(ratio >= 1) if "-" in name else None, rate=speed, of_3d=float(ratio))


def chase_2d(bench: Bench) -> None:
    """The enemy is the pretrained pilot's export, in Godot's 2D platformer."""
    for game, here in copies_of_games(bench, GAMES[::4]).items():
        project = find_project(here.folder)
        assert project and project.main_scene
        here.anna(EXPORT)
        godot = ENGINES["4" if project.major == 4 else "3.6"]
        counts = play(here.folder, project.main_scene, "chase", godot, "chase_game.gd")["counts"]
        here.note(game.name, met=counts.get("caught", 0) >= 0.9 * counts["legs"], **counts)


def large_tile_map(bench: Bench) -> None:
    """Everything from the scene's file to 200 episodes in Godot: baking, surveying, planning and playing."""
    line = f"eval --model pretrained --no-baselines --view side --godot-bin {ENGINES['4']} --scene"
    script, runs = Path(__file__).with_name("tile_map.gd").read_text("utf-8"), []
    with patch.dict(os.environ, ANNA_CACHE_DIR=str(bench.folder / "cache")):
        bench.anna(line, "side-view", "--episodes", 1)  # compiles the survey
        for width, height in _MAPS:
            (game := replace(bench, folder=bench.folder / str(width))).folder.mkdir()
            sizes = f"extends Node2D\nconst WIDTH = {width}\nconst HEIGHT = {height}\n"
            files = {"project.godot": PROJECT_FILES[4], "map.gd": sizes + script, "map.tscn": _MAP_SCENE}
            for name, text in files.items():
                (game.folder / name).write_text(text, "utf-8")
            game.anna("preimport --scene map.tscn --godot-bin", ENGINES["4"])
            runs.append(run := game.anna(line, "map.tscn"))
            figures = {"seconds": run.seconds, "megabytes": run.megabytes, "success": run["success_rate"]}
            bench.note(f"{width} × {height} tiles", **figures)
    time, memory = runs[1].seconds / runs[0].seconds, runs[1].megabytes / runs[0].megabytes
    bench.note("ten times the tiles", met=max(time, memory) <= 10, time=time, memory=memory)
