from pathlib import Path
from typing import Annotated

import typer

from anna.console.figures import short_path
from anna.console.options import EVALUATION_FLAGS, SCENE_FLAGS, command, for_model
from anna.console.terminal import Terminal
from anna.core.config import Request


@command(*for_model(*EVALUATION_FLAGS, *SCENE_FLAGS))
def report(
    terminal: Terminal,
    request: Request,
    runs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RUN]...", help="Run folders, a folder of them, or a sweep. Unset: the latest."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The page. Unset: report.html in or beside the runs.")
    ] = None,
    play: Annotated[
        bool, typer.Option(help="Score each model beside the baselines, and draw its play.")
    ] = True,
) -> None:
    """Write one web page with the scores, curves and settings of a run, several runs or a sweep."""
    from anna.reports.write import write_report

    result = write_report(request, runs or [], out, play=play)
    terminal.report = result.to_json()
    terminal.say("Report: ", (short_path(result.report), "bold"))
