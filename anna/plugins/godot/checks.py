"""What `anna doctor` says about Godot."""

from collections.abc import Iterator
from pathlib import Path

from anna import Finding, InputError, RunSettings
from anna.godot.engines import NoEngineError, find_engine, installed_engines
from anna.godot.project import find_project


def check(settings: RunSettings) -> Iterator[Finding]:
    for engine in installed_engines():
        yield Finding(f"Godot {engine.version}", "ok", str(engine.path))
    project = find_project(Path.cwd())
    subject = f"engine for {project.root.name}" if project else "engine for the bundled levels"
    try:
        engine = find_engine(project, settings.godot_bin)
    except InputError as error:
        if isinstance(error, NoEngineError) and project is None:
            yield Finding(subject, "note", "None found. Levels train in the twin, unverified.", error.mend)
        else:
            yield Finding(subject, "problem", error.cause, error.mend)
        return
    chosen = f"Godot {engine.version} at {engine.path}"
    if project and project.version and project.version != engine.numbers[:2]:
        wanted = "Godot {}.{}".format(*project.version)
        hint = f"If the game misbehaves, install {wanted} or name it with --godot-bin."
        yield Finding(subject, "note", f"{chosen}, though the project was saved by {wanted}.", hint)
    else:
        yield Finding(subject, "ok", chosen)
