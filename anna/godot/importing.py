"""A full import, in a shadow of the project, so that the editor never holds the real `project.godot`."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from anna.core.errors import InputError
from anna.core.files import atomic_write, cache_dir
from anna.godot.engines import Engine
from anna.godot.import_state import lacks_imported_copy, sidecar
from anna.godot.job import Job, run_job
from anna.godot.launch import SCRIPTS, project_command
from anna.godot.project import PROJECT_FILE, Project

_LINKED_BYTES = 2**20  # larger files are assets, which the editor only reads
_BY_PRODUCTS = {".import", ".material", ".mesh", ".anim", ".res", ".translation"}


def import_project(
    engine: Engine, project: Project, *, seconds: float, editor_plugins: bool, software_gl: bool
) -> Job:
    """Fill the project's import cache, and add the files that importing puts beside an asset."""
    flags = ["--editor", "-s", (SCRIPTS / "import3.gd").as_posix()] if engine.major == 3 else ["--import"]
    env = {"LIBGL_ALWAYS_SOFTWARE": "1"} if software_gl else {}
    try:
        with _shadow_of(project) as shadow:
            _amend_settings(shadow, editor_plugins)
            job = run_job([*project_command(engine, shadow.root), *flags], env, seconds)
            if not job.failure:
                _bring_back(shadow, project)
    except OSError as error:
        raise InputError(
            f"{project.root} cannot be imported: {error}.",
            "Importing writes into the project and into anna's cache folder: check both.",
        ) from error
    return job


@contextmanager
def _shadow_of(project: Project) -> Iterator[Project]:
    """A copy that shares the project's import cache. It has a fixed place, which a later import clears."""
    name = hashlib.sha256(os.fsencode(project.root.resolve())).hexdigest()[:16]
    shadow = Project(cache_dir().absolute() / "shadows" / name, project.major)
    shadow.root.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(shadow.root.with_suffix(".lock")):
        shutil.rmtree(shadow.root, ignore_errors=True)
        try:
            for file in list(project.files()):
                _mirror(file, shadow.root / file.relative_to(project.root))
            project.import_cache.mkdir(exist_ok=True)
            with suppress(OSError):  # where links are not allowed, the cache is copied back
                shadow.import_cache.symlink_to(project.import_cache.absolute(), target_is_directory=True)
            yield shadow
        finally:
            shutil.rmtree(shadow.root, ignore_errors=True)


def _mirror(file: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.stat().st_size > _LINKED_BYTES and file.name != PROJECT_FILE:
        with suppress(OSError):
            copy.symlink_to(file.absolute())
    if not copy.is_symlink():
        shutil.copy2(file, copy)
        copy.chmod(0o644)


def _amend_settings(shadow: Project, editor_plugins: bool) -> None:
    """Of two values for one key, the engine takes the later."""
    amendments = '\n[application]\nrun/main_scene=""\n'  # the editor would open it, and run its tool scripts
    if not editor_plugins:
        amendments += f"[editor_plugins]\nenabled={'Pool' if shadow.major == 3 else 'Packed'}StringArray()\n"
    with (shadow.root / PROJECT_FILE).open("a", encoding="utf-8") as file:
        file.write(amendments)


def _bring_back(shadow: Project, project: Project) -> None:
    def copy_back(file: Path) -> None:
        with atomic_write(project.root / file.relative_to(shadow.root)) as target:
            target.write(file.read_bytes())

    if not shadow.import_cache.is_symlink():
        for file in filter(Path.is_file, shadow.import_cache.rglob("*")):
            copy_back(file)
    # Each `.import` comes last, once what it names is in place.
    for file in sorted(shadow.files(), key=lambda each: each.suffix == ".import"):
        original = project.root / file.relative_to(shadow.root)
        if not original.exists():
            if file.suffix in _BY_PRODUCTS or sidecar(file).exists():  # such as a texture out of a model
                copy_back(file)
        elif file.suffix == ".import":  # replaced only if it names other copies than this engine makes
            stale = lacks_imported_copy(project, original.with_suffix(""))
            if stale and not lacks_imported_copy(shadow, file.with_suffix("")):
                copy_back(file)
