"""Public 3D games, as they are. ANNA_GAMES names the folder that holds them: see docs/performance.md."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from anna.godot.baking.bake import cached_bake
from anna.godot.project import find_project
from anna.nav.pilot import Y
from anna.nav.settings import PilotSettings, TaskSettings
from anna.nav.task import Rules
from benchmarks.measure import ROOT, Bench

_SPEED_STEPS = 1_000_000


@dataclass(frozen=True)
class Game:
    name: str
    folder: str
    speed: float | None  # what the player's script implies; None where the engine's friction decides
    jump: float | None
    highest: float | None = None  # a floor that only a lift or a jump pad leads to lies at least this high


GAMES = (
    Game("kinematic character", "godot-demo-projects/3d/kinematic_character", 3.5, 6.5**2 / 26, 12),
    Game("Kenney's platformer", "Starter-Kit-3D-Platformer", 250 / 60, 7**2 / 50),
    Game("third-person shooter", "godot-4-3d-third-person-controller", 8, 12**2 / (2 * 25.5), 19),
    Game("platformer", "godot-demo-projects/3d/platformer", 6, 12.5**2 / 44),
    Game("rigid character", "godot-demo-projects/3d/rigidbody_character", (15 - 0.5 * 13) / 0.5, 1.6, 12),
    Game("kinematic character 3.x", "godot-demo-projects-3.x/3d/kinematic_character", 3, 5**2 / 19.6, 12),
    Game("platformer 3.x", "godot-demo-projects-3.x/3d/platformer", 4.5, 8.5**2 / 28),
    Game("rigid character 3.x", "godot-demo-projects-3.x/3d/rigidbody_character", None, None, 12),
)


def real_games(bench: Bench) -> None:
    """What anna measures of each game's player, and how fast the twin runs its level."""
    lines = []
    for game, here in copies_of_games(bench).items():
        speed = _speed(game, here, bench)
        lines.append([game.name, *_pilot(game, here), f"{speed:.0%}"])
    bench.table(["game", "speed, m/s", "jump, m", "twin's speed"], lines)


def copies_of_games(bench: Bench, games: Sequence[Game] = GAMES) -> dict[Game, Bench]:
    """For each game, the same benchmark in a copy of its folder."""
    if not (root := os.environ.get("ANNA_GAMES")):
        print("Left out: set ANNA_GAMES to the folder that holds the games.")
        return {}
    os.environ["PATH"] = f"{ROOT / '.engines/bin'}{os.pathsep}{os.environ['PATH']}"
    folders = {game: shutil.copytree(Path(root, game.folder), bench.folder / game.name) for game in games}
    return {game: replace(bench, folder=folder) for game, folder in folders.items()}


def _speed(game: Game, here: Bench, bench: Bench) -> float:
    """As a share of that on terrace just before."""
    line = f"train --from-scratch --no-verify --timesteps {bench.scaled(_SPEED_STEPS)}"
    terrace, run = bench.anna(line, "--scene", "terrace"), here.anna(line)
    share = run["steps_per_second"] / terrace["steps_per_second"]
    met = run["engine"] == "twin" and share >= 0.6
    bench.note(
        f"{game.name}, speed", met=met, engine=run["engine"], share=share, rate=run["steps_per_second"]
    )
    return share


def _pilot(game: Game, here: Bench) -> list[str]:
    """The cells for its speed and its jump, each with what the script implies."""
    project = find_project(here.folder)
    assert project and project.main_scene
    level = cached_bake(project, project.main_scene, ())
    assert level
    if game.highest:
        routes = Rules.for_level(level, PilotSettings(**level.movement), TaskSettings(), 4, 0).routes
        highest = float(routes.goals[:, Y].max())
        here.note(f"{game.name}, highest goal", met=highest >= game.highest, metres=highest)
    cells = []
    for name, implied in (("sprint_speed", game.speed), ("jump_height", game.jump)):
        measured = level.movement[name]
        met = abs(measured / implied - 1) <= 0.05 if implied else None
        here.note(f"{game.name}, {name}", met=met, measured=measured, implied=implied)
        cells.append(f"{measured:.3g}" + (f" ({implied:.3g})" if implied else ""))
    return cells
