from pathlib import Path
from typing import Annotated

import typer

from anna import InputError, Request
from anna.console.flags import Flag
from anna.console.options import SCENE_FLAGS, command
from anna.console.plugin_flags import INSTALLED
from anna.console.terminal import Terminal
from anna.plugins.godot.playtest.settings import PlaytestSettings

_OWN = PlaytestSettings.model_fields
_FLAGS = (
    Flag(
        "godot.playtest.seconds",
        "Playtest",
        help=_OWN["seconds"].description,
        default=f"{_OWN['seconds'].default:g}",
    ),
    Flag(
        "godot.playtest.played_by",
        "Playtest",
        "player|pilot",
        names=lambda _: ("player", "pilot"),
        help="Who plays: the level's own player, or anna's pilot.",
        default="the player, if the level has one",
    ),
    Flag("episodes", "Playtest", help="Episodes to play.", default="4,096 in the twin, fewer in Godot"),
    Flag("verify", "Playtest", help="Replay the twin's findings in Godot."),
    Flag("timesteps", "Playtest"),
    Flag("init_model", "Playtest", "FILE"),
    Flag("from_scratch", "Playtest", spelling="--from-scratch"),
    *(f for f in SCENE_FLAGS if f.key not in ("scene", "also", "opponent", "render", "launch", "port")),
)


def _known_scenes(incomplete: str) -> list[str]:
    return [name for name in INSTALLED.scenes.claims if name.startswith(incomplete)]


@command(*_FLAGS)
def playtest(
    terminal: Terminal,
    request: Request,
    levels: Annotated[
        list[str] | None,
        typer.Argument(metavar="LEVEL", help="Scenes, or patterns of them.", show_default=False),
    ] = None,
    scene: Annotated[
        list[str] | None,
        typer.Option(
            "--scene",
            metavar="SCENE",
            help="A level, as LEVEL is. Repeat the flag for more.",
            rich_help_panel="Scene",
            autocompletion=_known_scenes,
        ),
    ] = None,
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
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Replay its tapes first, and exit with 3 only for a new fault."),
    ] = None,
    accept: Annotated[
        bool,
        typer.Option("--accept", help="Write what is found to --baseline, or to playtest-baseline.toml."),
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report.")] = None,
) -> None:
    """Play levels with their own player: can each objective be reached, and did a change break one?"""
    if min_success is not None and not 0 <= min_success <= 1:
        raise InputError(f"--min-success is {min_success:g}.", "Give a share from 0 to 1, such as 0.9.")
    from anna.plugins.godot.playtest.gate.batch import Batch
    from anna.plugins.godot.playtest.gate.junit import check_junit_path, write_junit
    from anna.plugins.godot.playtest.gate.overview import play_and_show, show_accepted, show_levels
    from anna.plugins.godot.playtest.gate.verdict import Gate

    gate = Gate(min_success=min_success, strict=strict, accept=accept)
    batch = Batch(request, [*(levels or ()), *(scene or ())], gate, model=model, out=out, baseline=baseline)
    if junit:
        check_junit_path(junit, batch.baseline)
    for level in batch.levels:
        play_and_show(terminal, batch, level)
        if batch.was_interrupted:
            break
    if junit:
        write_junit(junit, batch.verdicts, gate)
    accepted = batch.accept()
    if batch.has_several:
        show_levels(terminal, batch)
    if accepted:
        show_accepted(terminal, batch, accepted)
    batch.enforce()
