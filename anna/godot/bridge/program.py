"""The command that runs a project, a .pck file or an exported game without anna's bridge script."""

import shutil
from typing import Literal

from anna.core.errors import InputError
from anna.godot import engines, saves
from anna.godot.bridge.launch import display_flags
from anna.godot.bridge.screen import Screen, on_virtual_display
from anna.godot.engines import Engine, find_engine
from anna.godot.project import Project
from anna.godot.projects.exported import ExportedGame

Display = Literal["none", "hidden", "window"]  # "hidden" draws, on a virtual display if there is no other


def game_command(
    game: Project | ExportedGame,
    godot_bin: str | None,
    display: Display,
    *,
    prefer_server: bool = True,
    screen: Screen | None = None,
) -> list[str]:
    """Return the command that runs the game, to which the caller adds flags such as --fixed-fps."""
    if isinstance(game, ExportedGame) and game.executable:
        program = [str(game.executable)]
        # Godot 3 wants a display unless this is a server build, and nothing tells which it is.
        needs_display = display == "hidden" or (game.major == 3 and bool(shutil.which("Xvfb")))
    else:
        project = game if isinstance(game, Project) else game.as_project
        engine = _engine(project, godot_bin, display, prefer_server)
        saves.check_engine(engine)
        flag = "--path" if isinstance(game, Project) else "--main-pack"
        program = [*engine.program, flag, str(project.root.absolute())]
        needs_display = display == "hidden" or engine.lacks_display
    flags = display_flags(game.major, window=display != "none")
    if display == "hidden":
        flags += ["--audio-driver", "Dummy"]
    if screen:
        return screen.showing([*program, *flags])
    return [*(on_virtual_display() if needs_display and not engines.has_display() else []), *program, *flags]


def _engine(project: Project, godot_bin: str | None, display: Display, prefer_server: bool) -> Engine:
    engine = find_engine(
        project, godot_bin, window=display == "window", prefer_server=prefer_server and display == "none"
    )
    if engine.server and display != "none":
        raise InputError(
            f"Cameras and videos need an engine that draws, and {engine.path} is a server build.",
            "Name the ordinary build with --godot-bin.",
        )
    return engine
