from anna.console.findings import report_findings
from anna.console.options import SCENE_FLAGS, command
from anna.console.terminal import Terminal
from anna.core.config import Request


@command(*(flag for flag in SCENE_FLAGS if flag.key in ("scene", "profile")))
def preimport(terminal: Terminal, request: Request) -> None:
    """Import a project's resources, and load each one that the scene depends on."""
    from anna.training.scenes.smoke import preimport

    scene, findings = preimport(request)
    report_findings(terminal, findings, scene=scene)
