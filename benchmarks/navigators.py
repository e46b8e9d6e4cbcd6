"""The shipped navigator: what a crowd costs, and how well it plays and follows in the public games."""

import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from anna.godot.bridge.launch import project_command
from anna.godot.engines import find_engine
from anna.godot.importing.job import run_job
from anna.godot.project import find_project
from anna.plugins.godot.pilot.source import PROJECT_FILES
from benchmarks.measure import ENGINES, Bench
from benchmarks.real_games import copies_of_games
from benchmarks.unseen_levels import UNSEEN

EXPORT = "export --model pretrained --format gdscript --out bench_ai"
_NOISE = 0.05  # between two evaluations of 200 episodes that sample their actions
_DIALECT = {
    3: 'func listen(node, event, binds): node.connect(event, self, "_on_event", binds)\n'
    "func json(value): return to_json(value)\n",
    4: "func listen(node, event, binds): node.connect(event, _on_event.bindv(binds))\n"
    "func json(value): return JSON.stringify(value)\n",
}
_SCENE = """[gd_scene format=2]
[ext_resource path="res://bench_game.gd" type="Script" id=1]
[ext_resource path={} type="PackedScene" id=2]
[node name="Game" type="Node"]
script = ExtResource( 1 )
[node name="Level" parent="." instance=ExtResource( 2 )]
"""


def navigators(bench: Bench) -> None:
    """50 navigators that never rest, each sent to one random place after another."""
    for version, godot in ENGINES.items():
        for name, write in UNSEEN.items():
            game = replace(bench, folder=bench.folder / f"{name}-{version}")
            game.folder.mkdir()
            (game.folder / "project.godot").write_text(PROJECT_FILES[int(version[0])])
            write().save(game.folder / "level.tscn")
            game.anna(EXPORT, "--scene", "level.tscn", "--engine", "twin", "--godot-bin", godot)
            note_crowd(
                game, f"{name}, Godot {version}", play(game.folder, "res://level.tscn", "crowd", godot)
            )


def navigators_in_games(bench: Bench) -> None:
    """The export's success beside the model's. Then a companion follows another navigator about."""
    for game, here in copies_of_games(bench).items():
        project = find_project(here.folder)
        assert project and project.main_scene
        godot = ENGINES["4" if project.major == 4 else "3.6"]
        here.anna(EXPORT)
        own, shipped = here.success("pretrained", godot), here.success("bench_ai", godot)
        here.note(f"{game.name}, export", met=shipped >= own - _NOISE, model=own, shipped=shipped)
        if game.name.startswith("rigid"):  # its level fills up with cubes long before the last leg
            continue
        counts = play(here.folder, project.main_scene, "companion", godot)["counts"]
        here.note(f"{game.name}, companion", met=counts.get("followed", 0) >= 0.9 * counts["legs"], **counts)


def note_crowd(bench: Bench, what: str, report: dict[str, Any]) -> None:
    frames, queries = np.array(report["frames"]), np.array(report["queries"])
    size = (bench.folder / "bench_ai/map.gd").stat().st_size
    bench.note(
        f"{what}, ms a frame",
        met=bool(frames.mean() < 4),
        mean=frames.mean(),
        median=np.median(frames),
        p99=np.percentile(frames, 99),
        **report["counts"],
    )
    slow = np.percentile(queries, 99)
    bench.note(f"{what}, ms a query", met=bool(slow < 1), median=np.median(queries), p99=slow)
    loaded = {name: report[name] for name in ("unpacked_bytes", "points", "load_ms")}
    bench.note(f"{what}, map", met=size < 1e6, file_bytes=size, **loaded)


def play(root: Path, level: str, what: str, godot: str, game: str = "navigator_game.gd") -> dict[str, Any]:
    """Run the script `game` on a level of the project at `root`, which holds the export."""
    engine, project = find_engine(None, godot), find_project(root)
    assert project
    script = Path(__file__).with_name(game).read_text("utf-8")
    text = f'extends Node\nconst PLAY = "{what}"\n{script}\n{_DIALECT[engine.major]}'
    (root / "bench_game.gd").write_text(text, "utf-8")
    (root / "bench_game.tscn").write_text(_SCENE.format(json.dumps(level)), "utf-8")
    command = [*project_command(engine, root), "--fixed-fps", str(project.tick_rate), "res://bench_game.tscn"]
    job = run_job(command, {}, 900)
    if not (found := re.search("REPORT (.*)", job.output)):
        raise subprocess.SubprocessError(job.transcript[-2000:])
    return dict(json.loads(found[1]))
