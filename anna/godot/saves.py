"""Refusing to run a game whose `user://` would be the developer's own."""

import os
import re
import threading
from functools import cache

from anna.core.errors import InputError, RunError
from anna.core.system.scratch import ScratchFolder
from anna.godot.bridge.launch import SCRIPTS, display_flags
from anna.godot.engines import Engine
from anna.godot.importing.job import run_job
from anna.godot.process import GameProcess
from anna.godot.project import PROJECT_FILE
from anna.godot.user_data import UserData

_WAIVER = "ANNA_ALLOW_REAL_SAVES"
_HOW_TO_WAIVE = f"If your saves may be overwritten, set {_WAIVER}=1."
_DANGER = "does not keep user:// in anna's temporary folder, so playing could overwrite your saves."
_CHECK_SECONDS = 60
_CHECKING = threading.Lock()  # so that games which start together share one check
_EMPTY_PROJECT = """[application]
config/name="anna-check"
[rendering]
quality/driver/driver_name="GLES2"
"""
_PLACE = re.compile(r"^\[anna\] done: (.*?)\r?$", re.MULTILINE)


def check_engine(engine: Engine) -> None:
    """Raise unless this engine keeps `user://` where anna says. Call it before the engine runs a project."""
    if not _is_waived():
        with _CHECKING:
            _try_empty_project(engine)


def check_export(process: GameProcess, title: str) -> None:
    """The same for an exported game, which runs no other project. Call it as soon as the game connects."""
    if not (_is_waived() or process.user_data.is_used):
        raise InputError(
            f"{title} {_DANGER}",
            f"Name the game's own executable, not a script or a sandbox that starts it. {_HOW_TO_WAIVE}",
        )


def _is_waived() -> bool:
    return os.environ.get(_WAIVER) == "1"


@cache
def _try_empty_project(engine: Engine) -> None:
    """The game itself cannot be asked: Godot 3 runs its autoloads before any script of anna's."""
    with ScratchFolder("project") as project, UserData() as user_data:
        (project / PROJECT_FILE).write_text(f"config_version={engine.major + 1}\n{_EMPTY_PROJECT}")
        flags = ["-s", (SCRIPTS / "user_folder.gd").as_posix(), *display_flags(engine.major, window=False)]
        job = run_job([*engine.command, *flags, "--path", str(project)], user_data.variables, _CHECK_SECONDS)
        if any(user_data.folder.rglob("anna-check")):
            return
    hint = "Name Godot's own executable with --godot-bin, or a launcher in Flatpak's exports/bin."
    if place := _PLACE.search(job.output):
        raise InputError(
            f"{engine.path} {_DANGER} An empty project's user:// was {place[1]}.",
            f"{hint} {_HOW_TO_WAIVE}",
        )
    raise RunError(
        f"{engine.path} could not run an empty project, so anna cannot check that your saves are safe.",
        f"A sandbox may hide {project.parent} from it. {hint} {_HOW_TO_WAIVE}",
        output="\n".join(job.output.splitlines()[-10:]),
    )
