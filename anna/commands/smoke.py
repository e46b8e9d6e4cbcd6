from typing import Annotated

import typer

from anna.console.findings import report_findings
from anna.console.options import SCENE_FLAGS, command
from anna.console.terminal import Terminal
from anna.core.config import Request


@command(*SCENE_FLAGS)
def smoke(
    terminal: Terminal,
    request: Request,
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Random steps to take in each game.")] = 500,
) -> None:
    """Import and load a scene's resources, then play it and check its spaces, values and seeding."""
    from anna.training.scenes.smoke import smoke

    scene, findings = smoke(request, steps)
    report_findings(terminal, findings, scene=scene)
