from pathlib import Path
from typing import Annotated

import typer

from anna import InputError, Request
from anna.console.options import SCENE_FLAGS, command
from anna.console.terminal import Terminal


@command(*(flag for flag in SCENE_FLAGS if flag.key == "godot_bin"))
def replay(
    terminal: Terminal,
    request: Request,
    tape: Annotated[
        Path,
        typer.Argument(metavar="TAPE", help="A file from a playtest's folder tapes.", show_default=False),
    ],
    watch: Annotated[
        bool, typer.Option("--watch", help="Play in a window, at the game's own speed.")
    ] = False,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save a video: .mp4, .webm or .gif.")
    ] = None,
    scene: Annotated[
        str | None, typer.Option(metavar="FILE", help="Play it in this level, not in the tape's own.")
    ] = None,
    project: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Play it in this copy of the project.")
    ] = None,
) -> None:
    """Play a playtest's tape again, and exit with 3 if it no longer reaches what it recorded."""
    if watch and video:
        raise InputError("--watch and --video do not go together.", "Leave out one of them.")
    from anna.plugins.godot.replay.job import run_replay
    from anna.plugins.godot.replay.summary import show

    result = run_replay(request, tape, watch=watch, video=video, scene=scene, project=project)
    terminal.report = result.to_json()
    show(terminal, result)
    result.enforce()
