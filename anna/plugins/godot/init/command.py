"""The `init` command."""

import json
import logging
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from anna import InputError, atomic_write
from anna.console.figures import short_path
from anna.console.options import command
from anna.console.terminal import Terminal
from anna.godot.project import PROJECT_FILE, Project, find_project
from anna.godot.projects.addon_files import FOLDER, has_agent
from anna.plugins.godot.editor import FOLDER as DOCK_FOLDER
from anna.plugins.godot.init.addon import Change, install_addon
from anna.plugins.godot.init.dock import check_dock_fits, install_dock
from anna.plugins.godot.init.project_file import add_autoload, check_autoload_is_free
from anna.toolkit import shell_line
from anna.toolkit.settings import SETTINGS_FILE, SETTINGS_VERSION

log = logging.getLogger(__name__)

_DOCK_STEP = "Open a level in the editor, and choose the tab anna beside the Inspector."
_STARTER = Path(__file__).parent / "starter"
_STARTER_FOLDER = "training"
_STARTER_SETTINGS = """\
timesteps = "100k"

# The agent reads these with parameter(). Each of [[stages]] may set its own.
[godot.parameters]
goal_radius = 30.0
"""


@command()
def init(
    terminal: Terminal,
    folder: Annotated[Path, typer.Argument(help="The project, or any folder in it.")] = Path(),
    character: Annotated[
        str | None,
        typer.Option(metavar="SCENE", help="Navigate with this character, in place of a first agent."),
    ] = None,
    editor: Annotated[
        bool, typer.Option("--editor", help="Install and enable the dock for Godot's editor instead.")
    ] = False,
) -> None:
    """Install or update the addon, and write a first agent and an anna.toml. Your edits are kept."""
    if editor and character:
        raise InputError("--editor and --character do not go together.", "Run `anna init` once with each.")
    if not folder.exists():
        raise InputError(f"There is no folder {folder}.", "Name the project's folder, or run this in it.")
    project = find_project(folder)
    if project is None:
        raise InputError(
            f"There is no Godot project at or above {folder.absolute()}.",
            "Create one in Godot's project manager, and run `anna init` in its folder.",
        )
    if editor:
        check_dock_fits(project)
        dock = install_dock(project)
        own = {project.root / PROJECT_FILE: dock.pop(project.root / PROJECT_FILE)}
        _report(terminal, project, DOCK_FOLDER, dock, own, [_DOCK_STEP])
        return
    check_autoload_is_free(project)
    own = _for_character(project, character) if character else {}
    addon = install_addon(project)
    own[project.root / PROJECT_FILE] = "updated" if add_autoload(project) else "unchanged"
    if not character:
        own |= _for_agent(project)
    _report(terminal, project, FOLDER, addon, own, _next_steps(project, character, own))


def _report(
    terminal: Terminal,
    project: Project,
    folder: str,
    addon: dict[Path, Change],
    own: dict[Path, Change],
    steps: list[str],
) -> None:
    terminal.report = {
        "project": str(project.root),
        "godot": project.major,
        "files": {project.res_path(path): change for path, change in (addon | own).items()},
        "next": steps,
    }
    for path in (path for path, change in addon.items() if change == "kept"):
        log.warning(
            "%s was edited, so it is kept. To get anna's version, delete it and run this again.",
            short_path(path),
        )
    counts = ", ".join(f"{count} {change}" for change, count in Counter(addon.values()).items())
    terminal.say(f"{short_path(project.file(folder))} for Godot {project.major}: {counts}")
    for path, change in own.items():
        terminal.say(f"{short_path(path)}: {change}")
    if own[project.root / PROJECT_FILE] == "updated":
        terminal.say("If the editor has the project open, reload it there.")
    terminal.say("Next:")
    for step in steps:
        terminal.say("  ", (step, "bold"))


def _for_agent(project: Project) -> dict[Path, Change]:
    """Write a starter agent and anna.toml, unless the project already has an agent or an anna.toml."""
    settings = project.root / SETTINGS_FILE
    if settings.exists():
        return {settings: "kept"}
    scenes = (file for file in project.files() if file.suffix == ".tscn")
    if found := next((scene for scene in scenes if has_agent(project, scene)), None):
        return _write_new(settings, _settings(project, scene=found))
    folder = project.root / _STARTER_FOLDER
    number = 1
    while any((folder / source.name).exists() for source in _STARTER.iterdir()):
        folder = project.root / f"{_STARTER_FOLDER}_{(number := number + 1)}"
    changes: dict[Path, Change] = {}
    for source in sorted(_STARTER.iterdir()):
        text = source.read_text(encoding="utf-8").replace(
            f"res://{_STARTER_FOLDER}/", f"res://{folder.name}/"
        )
        changes |= _write_new(folder / source.name, text)
    return changes | _write_new(settings, _settings(project, scene=folder / "agent.tscn") + _STARTER_SETTINGS)


def _for_character(project: Project, name: str) -> dict[Path, Change]:
    from anna.plugins.godot.character.adapter import write_adapter
    from anna.plugins.godot.character.files import adapter_of, find_character

    _, scene = find_character(name, project)
    is_new = not adapter_of(scene).exists()
    changes: dict[Path, Change] = {write_adapter(project, scene): "written" if is_new else "kept"}
    hint = '# scene = "levels/first.tscn"  # the level to train on; unset, it is the main scene\n'
    return changes | _write_new(project.root / SETTINGS_FILE, _settings(project, character=scene) + hint)


def _settings(project: Project, **paths: Path) -> str:
    lines = ["# `anna config` lists every setting.", f"version = {SETTINGS_VERSION}"]
    for key, path in paths.items():
        relative = project.res_path(path).removeprefix("res://")
        lines.append(f"{key} = {json.dumps(relative, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


def _write_new(path: Path, text: str) -> dict[Path, Change]:
    if path.exists():
        return {path: "kept"}
    with atomic_write(path) as file:
        file.write(text.encode())
    return {path: "written"}


def _next_steps(project: Project, character: str | None, changes: dict[Path, Change]) -> list[str]:
    is_unset = character and changes[project.root / SETTINGS_FILE] == "kept"
    flags = ["--character", character] if character and is_unset else []
    here, root = Path.cwd().resolve(), project.root.resolve()
    go_to = "cd" if here.drive == root.drive else "pushd"  # in cmd.exe, cd stays on its drive
    moves = [] if here == root else [[go_to, str(project.root)]]
    watch = ["anna", "eval", "--model", "agents/models/anna_ppo.zip", "--watch"]
    return [
        shell_line(step) for step in (*moves, ["anna", "smoke", *flags], ["anna", "train", *flags], watch)
    ]
