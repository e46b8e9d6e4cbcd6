"""What to start a game with, and the command line that does it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from anna.godot.engines import Engine
from anna.godot.project import Project

if TYPE_CHECKING:
    from anna.nav.levels.view import View

SCRIPTS = Path(__file__).absolute().parents[1] / "scripts"
_NO_OVERRIDES = "application/config/disable_project_settings_override"


@dataclass(frozen=True, kw_only=True)
class BaseLaunch:
    scene: str  # a res:// path, or the name of an exported game
    log_dir: Path
    project: Project | None = None  # None for an exported game
    arguments: Sequence[str] = ()  # empty for Play in the editor
    window: bool = False
    port: int | None = None  # None takes any free one
    attach: bool = False  # start nothing, and wait for the user to start the game
    connect_timeout: float = 60  # seconds for the game to connect, and again for it to load the level
    step_timeout: float = 30

    def command(self) -> list[str]:
        return list(self.arguments)


@dataclass(frozen=True, kw_only=True)
class Launch(BaseLaunch):
    """The options for running a project's level under anna's bridge script."""

    engine: Engine
    project: Project
    ignore: Sequence[str] = ()  # globs for the names or paths of nodes to remove
    seed: int = 0  # of the engine's global random numbers, set just before the level loads
    real_time: bool = False
    view: "View | None" = None  # None for 3D

    def command(self) -> list[str]:
        return [
            *project_command(self.engine, self.project.root, window=self.window),
            *("--fixed-fps", str(self.project.tick_rate), "-s", (SCRIPTS / "main.gd").as_posix()),
        ]


def project_command(engine: Engine, root: Path, *, window: bool = False) -> list[str]:
    """Return the start of a command line that opens the project at `root` in this engine."""
    return [*engine.command, "--path", str(root.absolute()), *display_flags(engine.major, window=window)]


def display_flags(major: int, *, window: bool) -> list[str]:
    if window:
        return ["--windowed"]
    return (
        ["--no-window", "--disable-render-loop", "--audio-driver", "Dummy"] if major == 3 else ["--headless"]
    )


def slow_start_hint(project: Project) -> str:
    """What to look at when a project's game has not reached its first frame."""
    if project.settings.get(_NO_OVERRIDES) == "true":
        return f"Turn off the project setting {_NO_OVERRIDES}: with it, Godot runs only the main scene."
    own = [
        name for key in project.settings if (name := key.removeprefix("autoload/")) not in (key, "AnnaLink")
    ]
    blame = f"An autoload may never return from _init or _ready: check {', '.join(own)}. " if own else ""
    return f"{blame}If the game is only slow to start, raise godot.ready_timeout_sec."


@contextmanager
def without_stray_logs(project: Project | None) -> Iterator[None]:
    """On exit, remove the logs that an older Godot 3 writes into a project that has no name."""
    at_risk = project and project.major == 3 and not project.settings.get("application/config/name")
    folder = project.root / "logs" if project and at_risk and not (project.root / "logs").exists() else None
    try:
        yield
    finally:
        if folder:
            with suppress(OSError):
                for log in folder.glob("godot*.log"):
                    log.unlink()
                folder.rmdir()
