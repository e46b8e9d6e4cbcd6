"""Works out which levels a call tests, and a folder for each."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from anna import AnnaError, InputError, Request
from anna.godot.project import Project, find_project
from anna.plugins.godot.names import scenes_matching
from anna.plugins.godot.playtest.gate.baseline import Baseline
from anna.toolkit.jobs import SavedModel


@dataclass(frozen=True)
class Wanted:
    scene: str  # the absolute path of its file, or a name
    error: AnnaError | None = None  # why it cannot be tested

    @property
    def project(self) -> Project | None:
        path = Path(self.scene)
        return find_project(path.parent) if path.is_absolute() and not self.error else None

    @property
    def key(self) -> str:
        """Its name in a baseline and in reports."""
        return project.res_path(Path(self.scene)) if (project := self.project) else self.scene


def named_levels(request: Request, names: Iterable[str]) -> list[Wanted]:
    """Resolve paths, names and patterns, in order. A level that is named twice counts once."""
    levels: dict[str, Wanted] = {}
    for name in names:
        try:
            found = [_resolved(request, each) for each in _matching(name)]
        except InputError as error:
            found = [Wanted(name, error)]
        levels |= {each.scene: each for each in found}
    return list(levels.values())


def default_level(request: Request, model: Path | None) -> Wanted:
    """The level of anna.toml or of the model, or else the project's main scene."""
    request = _for_pilot(request)
    return Wanted((SavedModel(model, request).configure(request) if model else request.resolve()).scene.name)


def recorded_levels(baseline: Baseline, path: Path) -> list[Wanted]:
    """All the levels of a baseline: in the current project if that has any of them, or else in its own."""
    if not baseline.levels:
        raise InputError(f"The baseline {path} has no levels.", "Name a level, and add --accept.")
    scenes = [key for key in baseline.levels if key.startswith("res://")]
    here = find_project(Path.cwd())
    has_some = here and any(_has(here, key) for key in scenes)
    project = here if has_some else find_project(path.resolve().parent / baseline.project) or here
    if scenes and not project:
        raise InputError(
            f"The levels of {path} need their Godot project, and there is none here.",
            "Run anna in the project's folder, or name the levels.",
        )
    return [_recorded(project, key) if project and key in scenes else Wanted(key) for key in baseline.levels]


def folder_names(levels: Sequence[Wanted]) -> list[str]:
    """Each level's stem, or as much more of its path as sets it apart, also where case does not count."""
    stems = Counter(Path(each.scene).stem.casefold() for each in levels)
    names: dict[str, str] = {}
    for level in levels:
        name = Path(level.scene).stem
        if stems[name.casefold()] > 1:
            name = re.sub(r"[/\\:]+", "-", level.key.removeprefix("res://").removesuffix(".tscn"))
        base, number = name, 1
        while name.casefold() in names:
            name = f"{base}-{(number := number + 1)}"
        names[name.casefold()] = name
    return list(names.values())


def _has(project: Project, scene: str) -> bool:
    try:
        return project.file(scene).is_file()
    except OSError:
        return False


def _recorded(project: Project, key: str) -> Wanted:
    if _has(project, key):
        return Wanted(str(project.file(key)))
    cause = f"The baseline has {key}, which is not in the project {project.root}."
    return Wanted(key, InputError(cause, "If it is gone for good, run this command with --accept."))


def _matching(name: str) -> list[str]:
    if "*" not in name and "?" not in name:
        return [name]
    if files := scenes_matching(name, find_project(Path.cwd())):
        return [str(file) for file in files]
    raise InputError(f"No scene matches {name}.", "Check the pattern, such as 'levels/*.tscn'.")


def _resolved(request: Request, name: str) -> Wanted:
    return Wanted(request.registry.find_scene(name, _for_pilot(request).run_settings()).name)


def _for_pilot(request: Request) -> Request:
    return replace(request, overrides={"plays": "pilot", **request.overrides})
