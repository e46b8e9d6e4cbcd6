"""The files that a trial takes to another machine, and their paths there and back."""

import io
import json
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from anna.cluster.hosting import own_engine
from anna.cluster.shipment import Shipment, source_files, write_file
from anna.core.configuration.config_file import find_config_file
from anna.core.errors import InputError
from anna.godot.engines import find_engine
from anna.godot.project import find_project
from anna.godot.projects.exported import is_export, read_export
from anna.sweeps.jobs import TrialJob

_SCENES = (".tscn", ".scn")
_ENGINE = "godot_bin"
_TOOLS = tuple(f"godot.preimport.{name}_bin" for name in ("editor", "blender", "fbx2gltf"))


def named_files(job: TrialJob) -> frozenset[Path]:
    """The files and folders that the job's settings and plugins name. A model may lack its .zip.

    A folder counts only below the user's own, since a text such as /root may be a path in Godot's tree.
    """
    texts: list[str] = []
    inputs = {
        key: value for key, value in (job.settings | job.varied).items() if key not in (_ENGINE, *_TOOLS)
    }
    _map_texts(texts.append, [list(inputs.values()), job.plugins])
    spellings = (os.path.abspath(text + suffix) for text in texts for suffix in ("", ".zip"))  # noqa: PTH100
    files = {file for file in map(Path, filter(os.path.isfile, spellings)) if not _is_program(file)}
    folders = map(Path, filter(os.path.isdir, map(os.path.normpath, texts)))
    config = find_config_file().path
    own = config.parent if config else Path.cwd()
    return frozenset(files | {folder for folder in folders if own in folder.parents})


def with_companions(named: frozenset[Path], *, has_plugins: bool) -> tuple[Path, set[Path]]:
    """A folder that holds the working folder, the files and all that those need; and all these files."""
    folders, config = {each for each in named if each.is_dir()}, find_config_file().path
    files = set(named - folders)
    places = [Path.cwd(), *(file.parent for file in named if file.suffix in _SCENES)]
    trees = folders | {project.root for project in map(find_project, places) if project}
    if config:
        files.add(config)
        trees |= {config.parent} if has_plugins else set()  # a plugin may read any data of its project
    for file in named - folders:
        if file.suffix == ".py":
            files.update(_modules_beside(file))
        elif is_export(file):
            files.update(read_export(file).files)
    files.update(file for tree in trees for file in source_files(tree))
    return Path(os.path.commonpath([Path.cwd(), *(each.parent for each in (*named, *files))])), files


def moved(job: TrialJob, files: Shipment, copy: Path) -> tuple[TrialJob, Path]:
    """The job and the working folder, as they are in a node's copy of the files."""

    named = named_files(job)

    def there(text: str) -> str:
        found = named.intersection(Path(os.path.normpath(text + suffix)) for suffix in ("", ".zip"))
        return str(copy / min(found).relative_to(files.root)) if found else text

    parts = job.model_dump(include={"settings", "varied", "plugins"})
    return job.model_copy(update=_map_texts(there, parts)), copy / Path.cwd().relative_to(files.root)


def with_own_engine(job: TrialJob) -> TrialJob:
    """On a node, whose Godot may lie elsewhere."""
    settings = {key: value for key, value in job.settings.items() if key not in (_ENGINE, *_TOOLS)}
    tools = {key: shutil.which(name) for key in _TOOLS if (name := job.settings.get(key))}
    own = {_ENGINE: own_engine(job.settings.get(_ENGINE)), **tools}
    return job.model_copy(update={"settings": settings | {key: path for key, path in own.items() if path}})


def check_engine(job: TrialJob, cwd: Path) -> None:
    """On a node, before any trial: one that lacks Godot would fail them all, faster than others run them."""
    settings = with_own_engine(job).settings
    levels = [cwd / text for text in map(str, settings.values()) if text.endswith(_SCENES)]
    if levels or settings.get("character") or settings.get("engine") == "godot":
        find_engine(find_project(levels[0].parent) if levels else None, settings.get(_ENGINE))


def rewrite_paths(folder: Path, as_here: Callable[[str], str]) -> None:
    """Have a trial's records and model name this machine's files, and not a node's copies of them."""

    def rewritten(content: bytes) -> bytes:
        return json.dumps(_map_texts(as_here, json.loads(content)), indent=2).encode() + b"\n"

    for file in list(folder.glob("*.json")):
        write_file(file, rewritten(file.read_bytes()))
    for file in list(folder.glob("*.zip")):
        with zipfile.ZipFile(file) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
            for member in old.infolist():
                content = old.read(member)
                new.writestr(member, rewritten(content) if member.filename.endswith(".json") else content)
        write_file(file, buffer.getvalue())


def _is_program(file: Path) -> bool:
    """Other than an exported game. A node has its own."""
    with suppress(InputError):
        return is_export(file) and not read_export(file)
    return True


def _modules_beside(plugin: Path) -> Iterator[Path]:
    yield from plugin.parent.glob("*.py")
    for marker in plugin.parent.glob("*/__init__.py"):
        yield from source_files(marker.parent)


def _map_texts(function: Callable[[str], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _map_texts(function, each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_map_texts(function, each) for each in value]
    return function(value) if isinstance(value, str) else value
