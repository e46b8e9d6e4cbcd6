"""Resolves the value of `--scene` to a bundled level, a project's scene or an exported game."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from anna import InputError, SceneSpec
from anna.godot.project import Project, find_project
from anna.godot.projects.exported import SUFFIXES as EXPORT_SUFFIXES
from anna.godot.projects.exported import is_export
from anna.plugins.godot import godot_rl, pilot
from anna.plugins.godot.kinds import PILOT
from anna.plugins.godot.odisea.layout import FIRST_SCENE, RL_SCENES
from anna.toolkit import ONCE

if TYPE_CHECKING:
    from anna import RunSettings

log = logging.getLogger(__name__)

# name: (summary, steps to train for)
BUNDLED = {
    "arena": ("An open yard.", 200_000),
    "pillars": ("A yard with obstacles and corridors.", 600_000),
    "maze": ("Dead ends, and hurdles to jump.", 3_000_000),
    "terrace": ("Two floors, ramps, and edges to fall from.", 6_000_000),
    "side-view": ("A 2D platformer: pits, slopes, spikes and one-way ledges.", 3_000_000),
    "top-down": ("A 2D floor plan: rooms, doors and pillars.", 600_000),
}
_BUNDLED_CURRICULUM = ("arena", "pillars", "maze")
_ODISEA_NAMES = {
    "TestScene_RL": "arena",
    "TestScene_RL_2": "pillars",
    "TestScene_RL_3": "maze",
    "TestScene_RL_BaseTerrace": "terrace",
}
_SUFFIXES = (".tscn", ".scn")


def bundled_spec(name: str) -> SceneSpec:
    summary, timesteps = BUNDLED[name]
    return replace(
        _spec(name, summary),
        recommends={**pilot.RECOMMENDED, "timesteps": timesteps},
        recommends_for_run="anna.plugins.godot.character:recommended_for",
    )


def find_spec(name: str | None, settings: RunSettings) -> SceneSpec | None:
    """Resolve a path, a `res://` path or a bare name to a spec. None if `name` is not a Godot scene."""
    project = find_project(Path.cwd())
    if name and name.endswith(_SUFFIXES) and Path(name).expanduser().is_file():
        return _own_spec(Path(name).expanduser())
    if name and is_export(path := Path(name).expanduser()):
        return _spec(os.path.normpath(path.absolute()), "An exported game.")
    if name == godot_rl.RUNNING_GAME or (settings.bridge == godot_rl.BRIDGE and not (project or name)):
        return _spec(godot_rl.RUNNING_GAME, "A game made for Godot RL Agents.")

    stem = PureWindowsPath(name or "").stem  # this class splits at both / and \
    if project is None and _means_odisea(stem, settings):
        return _spec(stem or FIRST_SCENE, "A game of Odisea.")
    if name is None:
        return _own_spec(_default_level(project)) if project else bundled_spec("arena")
    if project is None and stem in _ODISEA_NAMES:
        log.info(
            "%s is not in a Godot project here, so using the bundled level %s.", stem, _ODISEA_NAMES[stem]
        )
        return bundled_spec(_ODISEA_NAMES[stem])
    if project and (found := _in_project(project, name) or _moved(project, name)):
        return _own_spec(found)
    if name.endswith(_SUFFIXES) or name.startswith("res://"):
        raise _missing(name, project)
    if name.lower().endswith(EXPORT_SUFFIXES):
        raise InputError(f"There is no exported game at {name}.", "Check the path.")
    return None


def levels_named(patterns: Iterable[str], first: str) -> list[str]:
    """Resolve `--also`. A `res://` path or a bare name is in the project of the level `first`."""
    project = (None if first in BUNDLED else find_project(Path(first).parent)) or find_project(Path.cwd())
    return [name for pattern in patterns if pattern for name in _levels_matching(pattern, project)]


def scenes_matching(pattern: str, project: Project | None) -> list[Path]:
    """The scene files that a pattern matches in the current folder, or else in the project."""
    from anna.toolkit.settings import files_matching  # imported late, to keep CLI start-up fast

    files = files_matching(pattern)
    if project and not files:
        files = files_matching(pattern.removeprefix("res://"), project.root)
    return [file for file in files if file.suffix in _SUFFIXES]


def _levels_matching(pattern: str, project: Project | None) -> list[str]:
    if pattern in BUNDLED:
        return [pattern]
    if pattern.startswith("res://") and project is None:
        raise _missing(pattern, project)
    if files := scenes_matching(pattern, project):
        return [_own_spec(file).name for file in files]
    if "*" in pattern or "?" in pattern:
        raise InputError(f"No scene matches --also {pattern}.", "Check the pattern, such as 'levels/*.tscn'.")
    if project and (found := _in_project(project, pattern) or _moved(project, pattern)):
        return [_own_spec(found).name]
    raise _missing(pattern, project)


def default_stages() -> list[str]:
    project = find_project(Path.cwd())
    own = [_in_project(project, name) for name in RL_SCENES] if project else []
    return [str(file) for file in own if file] or list(_BUNDLED_CURRICULUM)


def warn_if_shadowing(name: str) -> None:
    """Warn if the current project has a scene with this name, but the run uses another scene."""
    project = find_project(Path.cwd())
    if project is None or Path(name).is_relative_to(project.root.resolve()):
        return
    if own := [file for file in _levels(project) if file.stem == Path(name).stem]:
        what = "anna's bundled level" if name in BUNDLED else "in another project"
        path = project.res_path(own[0])
        log.warning("%s is %s. For this project's, use --scene %s.", name, what, path, extra=ONCE)


def _means_odisea(stem: str, settings: RunSettings) -> bool:
    """Whether a name given outside any project refers to a running instance of the game Odisea."""
    if settings.bridge == "auto":
        return not settings.launch and stem.startswith(FIRST_SCENE)
    return settings.bridge == "odisea"


def _spec(name: str, summary: str) -> SceneSpec:
    """Build a Godot scene's spec. `kinds.anna_refine_scene` later replaces its placeholder factory."""
    return SceneSpec(
        name=name,
        factory=PILOT.factory,
        summary=summary,
        settings="anna.plugins.godot.settings:GodotSettings",
        section="godot",
    )


def _own_spec(file: Path) -> SceneSpec:
    if find_project(file.resolve().parent) is None:
        raise InputError(
            f"{file} is not in a Godot project.", "Put it in a folder that has a project.godot, or below one."
        )
    return _spec(str(file.resolve()), "A level of your own.")


def _levels(project: Project) -> list[Path]:
    files = (file for suffix in _SUFFIXES for file in project.root.rglob(f"*{suffix}"))
    return sorted(f for f in files if not any(p.startswith(".") for p in f.relative_to(project.root).parts))


def _in_project(project: Project, name: str) -> Path | None:
    """Find a scene by its path from the project's root, or by a unique name. The suffix is optional."""
    relative = name.removeprefix("res://")
    for suffix in ("",) if relative.endswith(_SUFFIXES) else _SUFFIXES:
        if (file := project.root / (relative + suffix)).is_file():
            return file
    matches = [file for file in _levels(project) if name in (file.name, file.stem)]
    if len(matches) > 1:
        choices = ", ".join(project.res_path(file) for file in matches)
        raise InputError(f"Several scenes are called {name}.", f"Name one of: {choices}.")
    return matches[0] if matches else None


def _moved(project: Project, name: str) -> Path | None:
    """Find a scene whose absolute path is stale because the project moved, by matching the path's end."""
    path = PureWindowsPath(name)
    if path.root and path.suffix in _SUFFIXES:
        for start in range(1, len(path.parts)):
            if (file := project.root.joinpath(*path.parts[start:])).is_file():
                log.warning("There is no %s, so using %s.", name, project.res_path(file), extra=ONCE)
                return file
    return None


def _default_level(project: Project) -> Path:
    if found := _in_project(project, FIRST_SCENE):
        return found
    if project.main_scene and project.file(project.main_scene).is_file():
        return project.file(project.main_scene)
    lack = f"lacks its main scene, {project.main_scene}" if project.main_scene else "has no main scene"
    raise InputError(f"The project in {project.root} {lack}.", "Name a level with --scene.")


def _missing(name: str, project: Project | None) -> InputError:
    if name.startswith("res://") and project is None:
        return InputError(
            f"{name} needs a Godot project, and there is none here.",
            "Run anna in the project's folder, or give the path of the file.",
        )
    project = find_project(Path(name).absolute().parent) or project
    levels = {file.name: file for file in _levels(project)} if project else {}
    nearest = get_close_matches(PureWindowsPath(name).name, levels, n=1)
    hint = f"Did you mean {levels[nearest[0]]}?" if nearest else "Check the path."
    return InputError(f"There is no scene at {name}.", hint)
