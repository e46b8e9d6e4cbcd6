"""The files of anna's Godot addon as installed in a project, and whether a scene uses the addon."""

import re
from pathlib import Path

from anna.godot.bridge.launch import SCRIPTS
from anna.godot.project import UID, Project
from anna.godot.projects.exemption import without_warnings
from anna.godot.projects.scene_text import SceneReader, external_resources, read_text

SOURCES = Path(__file__).absolute().parents[1] / "addon"
FOLDER = "res://addons/anna"
AGENT_SCRIPT = f"{FOLDER}/agent.gd"
AUTOLOAD_NAME = "AnnaLink"
AUTOLOAD_SCRIPT = f"{FOLDER}/anna.gd"

_SHARED_WITH_THE_BRIDGE = ("wire.gd", "pace.gd")
_USED_BY_SCRIPT = re.compile(r"""^[^#\n]*?(?:\bextends\s+|load\(\s*)\\?["']([^"'\\]+)""", re.MULTILINE)
_BASE_CLASS = re.compile(r"^(?:class_name\s+\w+\s+)?extends\s+(\w+)", re.MULTILINE)


def addon_files(project: Project) -> dict[str, str]:
    sources = {file.name: file for file in SOURCES.glob("*.gd") if not re.fullmatch(r"godot\d", file.stem)}
    sources |= {name: SCRIPTS / name for name in _SHARED_WITH_THE_BRIDGE}
    generation = f"godot{project.major}.gd"
    sources |= {"godot.gd": SOURCES / generation, "spelling.gd": SCRIPTS / generation}
    return {
        name: without_warnings(read_text(sources[name]), project.major, project) for name in sorted(sources)
    }


def has_autoload(project: Project) -> bool:
    path = project.settings.get(f"autoload/{AUTOLOAD_NAME}", "").removeprefix("*")
    return _resolved(project, path) == AUTOLOAD_SCRIPT


def has_agent(project: Project, scene: Path) -> bool:
    """Whether the scene or a scene in it has a script that is, loads or extends the addon's agent.gd."""
    base, reader = project.file(AGENT_SCRIPT).resolve(), SceneReader(project)
    classes = reader.classes if base.exists() else {}
    pending, seen = [scene.resolve()], set()
    while pending and base not in seen:
        if (file := pending.pop()) not in seen and file.suffix in (".gd", ".tscn"):
            seen.add(file)
            text = read_text(file)
            paths = [each.get("path", "") for each in external_resources(text)] + _USED_BY_SCRIPT.findall(
                text
            )
            pending += [reader.locate(_resolved(project, path), file) for path in paths]
            pending += [classes[name].resolve() for name in _BASE_CLASS.findall(text) if name in classes]
    return base in seen


def _resolved(project: Project, path: str) -> str:
    return project.uids.get(path, "") if UID.fullmatch(path) else path
