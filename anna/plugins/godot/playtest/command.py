from pathlib import Path
from typing import Annotated

import typer

from anna import InputError, Request
from anna.console.display import progress_display
from anna.console.flags import Flag
from anna.console.options import SCENE_FLAGS, command
from anna.console.terminal import Terminal

_FLAGS = (
    Flag("episodes", "Playtest", help="Episodes to play.", default="4,096 in the twin, fewer in Godot"),
    Flag("verify", "Playtest", help="Replay the twin's findings in Godot."),
    Flag("timesteps", "Playtest"),
    Flag("init_model", "Playtest", "FILE"),
    Flag("from_scratch", "Playtest", spelling="--from-scratch"),
    *(flag for flag in SCENE_FLAGS if flag.key not in ("opponent", "render", "launch", "port")),
)


@command(*_FLAGS)
def playtest(
    terminal: Terminal,
    request: Request,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play this model, or pretrained, instead of training.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the results. Unset: agents/playtests/LEVEL.")
    ] = None,
    min_success: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Exit with 3 if fewer episodes succeed, or a marker has no path."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 3 if the level has any fault.")] = False,
) -> None:
    """Find a level's holes, traps and sealed rooms, and where agents get stuck."""
    if min_success is not None and not 0 <= min_success <= 1:
        raise InputError(f"--min-success is {min_success:g}.", "Give a share from 0 to 1, such as 0.9.")
    from anna.plugins.godot.playtest.job import run_playtest
    from anna.plugins.godot.playtest.summary import show

    result = run_playtest(request, model, out, [progress_display(terminal.err)])
    terminal.report = result.to_json()
    show(terminal, result)
    result.enforce(min_success, strict=strict)
