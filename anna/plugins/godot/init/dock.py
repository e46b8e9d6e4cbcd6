"""`anna init --editor`: installs the dock, enables it, and tells it where this anna is."""

import json
import logging
import sys
from pathlib import Path

from anna import InputError, atomic_write
from anna.godot.project import PROJECT_FILE, Project
from anna.godot.projects.exemption import without_warnings
from anna.plugins.godot.editor import ADDON, FOLDER, OLDEST_GODOT
from anna.plugins.godot.init.addon import Change, install_files
from anna.plugins.godot.init.project_file import enable_plugin

log = logging.getLogger(__name__)

# In Godot's own folder, which is not committed, since the path holds only on this machine.
_COMMAND_FILE = "res://.godot/anna_editor.json"
_TOOL = "@tool\n"
_OLDEST = ".".join(map(str, OLDEST_GODOT))


def check_dock_fits(project: Project) -> None:
    if project.major < OLDEST_GODOT[0]:
        raise InputError(
            f"The dock needs Godot {_OLDEST} or later, and this is a Godot {project.major} project.",
            "Use anna's commands in a terminal, which work with every version.",
        )
    if project.version and project.version < OLDEST_GODOT:
        log.warning(
            "The dock needs Godot %s or later. Godot %d.%d saved this project.", _OLDEST, *project.version
        )


def install_dock(project: Project) -> dict[Path, Change]:
    """Return what became of the dock's files, and of project.godot."""
    sources = sorted(path for path in ADDON.iterdir() if path.suffix in (".gd", ".cfg"))
    changes = install_files(project.file(FOLDER), {path.name: _installed(path, project) for path in sources})
    with atomic_write(project.file(_COMMAND_FILE)) as file:
        # -P keeps the project's folders, such as one named anna, off Python's path.
        file.write(json.dumps({"version": 1, "command": [sys.executable, "-P", "-m", "anna"]}).encode())
    is_new = enable_plugin(project, f"{FOLDER}/plugin.cfg")
    return changes | {project.root / PROJECT_FILE: "updated" if is_new else "unchanged"}


def _installed(source: Path, project: Project) -> str:
    """A project may treat warnings as errors, and anna's JSON gives the scripts values of no known type."""
    text = source.read_text("utf-8")
    if source.suffix != ".gd":
        return text
    return _TOOL + without_warnings(text.removeprefix(_TOOL), project.major, project)
