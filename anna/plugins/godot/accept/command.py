from pathlib import Path
from typing import Annotated

import typer

from anna.console.figures import short_path
from anna.console.options import command
from anna.console.terminal import Terminal


@command()
def accept(
    terminal: Terminal,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The playtest's folder, such as agents/playtests/cave.")
    ],
    numbers: Annotated[list[int], typer.Argument(metavar="NUMBER", help="The numbers of its findings.")],
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Unset: the project's playtest-baseline.toml.")
    ] = None,
) -> None:
    """Add chosen findings of a playtest to the baseline, without playing again."""
    from anna.plugins.godot.accept.job import accept_findings

    path, items = accept_findings(folder, numbers, baseline)
    terminal.report = {"baseline": str(path.absolute()), "accepted": [each.number for each in items]}
    for item in items:
        terminal.say((short_path(path), "bold"), f" accepts finding {item.number} ({item.title}).")
