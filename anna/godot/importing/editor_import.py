"""Importing a project with the editor."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from anna.core.errors import InputError
from anna.godot import saves
from anna.godot.bridge.launch import SCRIPTS, project_command
from anna.godot.engines import Engine
from anna.godot.importing import shadow as shadows
from anna.godot.importing.converters import BLENDER, Converter, settings_for
from anna.godot.importing.editor_settings import amended_settings
from anna.godot.importing.import_state import mark_outdated, was_rejected
from anna.godot.importing.job import Job, run_job
from anna.godot.project import Project
from anna.godot.user_data import UserData


@dataclass(frozen=True)
class Import:
    job: Job
    rejected: list[Path]  # the assets that the editor tried, and gave up on


def import_project(
    engine: Engine,
    project: Project,
    *,
    programs: Mapping[Converter, Path],
    skipped: Collection[Path],
    seconds: float,
    editor_plugins: bool,
    software_gl: bool,
) -> Import:
    """Import the project's assets with the editor, filling its import cache and writing `.import` files.

    Each 3D model whose converter is not in `programs` must be `skipped`, or the editor imports nothing.
    """
    saves.check_engine(engine)  # the editor runs tool scripts
    env = {"LIBGL_ALWAYS_SOFTWARE": "1"} if software_gl else {}
    try:
        with shadows.shadow_of(project) as shadow, UserData() as user_data:
            shadows.amend_settings(shadow, editor_plugins)
            for asset in skipped:
                shadows.leave_alone(shadow.file(project.res_path(asset)))
            env |= amended_settings(engine, settings_for(programs, engine, user_data.folder), user_data)
            if BLENDER in programs:
                shadows.link_surroundings(shadow, project)
            job = run_job([*project_command(engine, shadow.root), *_import_flags(engine)], env, seconds)
            rejected = [project.file(shadow.res_path(file)) for file in shadow.files() if was_rejected(file)]
            if not job.failure:
                shadows.bring_back(shadow, project, but=[*skipped, *rejected])
            for asset in rejected:
                mark_outdated(project, asset)
    except OSError as error:
        raise InputError(
            f"{project.root} cannot be imported: {error}.",
            "Importing writes into the project and into anna's cache folder: check both.",
        ) from error
    return Import(job, rejected)


def _import_flags(engine: Engine) -> list[str]:
    if engine.has_import_flag:
        return ["--import"]
    return ["--editor", "-s", (SCRIPTS / f"importing/import{engine.major}.gd").as_posix()]
