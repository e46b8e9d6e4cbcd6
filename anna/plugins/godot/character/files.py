"""Finds a character's scene file, and its adapter (the script that passes it the agent's actions)."""

from pathlib import Path

from anna import InputError
from anna.godot.project import Project, find_project

_SUFFIXES = (".tscn", ".scn")


def adapter_of(character: Path) -> Path:
    return character.with_name(f"{character.stem}_anna.gd")


def find_character(name: str, project: Project | None) -> tuple[Project, Path]:
    """Find a character by path, res:// path or bare name. `project` is None for a bundled level."""
    typed = Path(name).expanduser()
    if typed.suffix in _SUFFIXES and typed.is_file():
        own = find_project(typed.absolute().parent)
        if own is None or (project and not own.root.samefile(project.root)):
            where = f"the project {project.root}" if project else "a Godot project"
            raise InputError(f"The character {name} is not in {where}.", "Move it there.")
        return own, typed.absolute()
    project = project or find_project(Path.cwd())
    if project is None:
        raise InputError(
            f"There is no character at {name}.",
            "Run anna in its project's folder, or give the path of its scene with --character.",
        )
    if (file := project.file(name)).suffix in _SUFFIXES and file.is_file():
        return project, file
    scenes = [file for file in project.files() if file.suffix in _SUFFIXES]
    namesakes = [file for file in scenes if file.stem.lower() == typed.stem.lower()]
    if len(namesakes) == 1 and name in (namesakes[0].name, namesakes[0].stem):
        return project, namesakes[0]
    choices = " or ".join(project.res_path(file) for file in namesakes)
    raise InputError(
        f"There is no character at {name}.",
        f"Did you mean {choices}?" if choices else "Give --character the path of a .tscn file.",
    )
