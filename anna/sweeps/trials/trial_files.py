"""Finds the files that a trial needs on a cluster node, and maps paths to the node's copies and back."""

import io
import json
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from anna.cluster.shipment import Shipment, source_files, write_file
from anna.core.configuration.config_file import find_config_file
from anna.core.configuration.programs import local_programs
from anna.core.registry import Registry, installed_plugins
from anna.sweeps.trials.jobs import TrialJob


def named_files(job: TrialJob) -> frozenset[Path]:
    """The files and folders that the job's settings and plugins name. A model's name may omit `.zip`.

    Only folders under anna.toml's (or the working folder) count, since /root may be a Godot node path.
    """
    texts: list[str] = []
    registry = Registry(job.plugins)
    programs = registry.setting_keys("programs")
    inputs = {key: value for key, value in (job.settings | job.varied).items() if key not in programs}
    _map_texts(texts.append, [list(inputs.values()), job.plugins])
    spellings = (os.path.abspath(text + suffix) for text in texts for suffix in ("", ".zip"))  # noqa: PTH100
    files = {file for file in map(Path, filter(os.path.isfile, spellings)) if not _is_program(registry, file)}
    folders = map(Path, filter(os.path.isdir, map(os.path.normpath, texts)))
    config = find_config_file().path
    own = config.parent if config else Path.cwd()
    return frozenset(files | {folder for folder in folders if own in folder.parents})


def with_companions(named: frozenset[Path], plugins: Sequence[str]) -> tuple[Path, set[Path]]:
    """Return (a common root folder, the `named` files plus all the files that they depend on)."""
    config = find_config_file().path
    needed = {*named, *_needed_for(Registry(plugins), Path.cwd(), *filter(Path.is_file, named))}
    if config:
        needed |= {config, config.parent} if plugins else {config}  # a plugin may read any of its data
    trees = set(filter(Path.is_dir, needed))
    files = needed - trees
    files.update(module for file in named - trees if file.suffix == ".py" for module in _modules_beside(file))
    files.update(file for tree in trees for file in source_files(tree))
    return Path(os.path.commonpath([Path.cwd(), *(each.parent for each in (*named, *files))])), files


def moved(job: TrialJob, files: Shipment, copy: Path) -> tuple[TrialJob, Path]:
    """Return the job and the working folder, with their paths mapped into `copy` on a cluster node."""

    named = named_files(job)

    def there(text: str) -> str:
        found = named.intersection(Path(os.path.normpath(text + suffix)) for suffix in ("", ".zip"))
        return str(copy / min(found).relative_to(files.root)) if found else text

    parts = job.model_dump(include={"settings", "varied", "plugins"})
    return job.model_copy(update=_map_texts(there, parts)), copy / Path.cwd().relative_to(files.root)


def with_local_programs(job: TrialJob) -> TrialJob:
    """Replace the job's paths to programs, such as Godot, with this cluster node's own paths."""
    programs = local_programs(job.settings)
    kept = {key: each for key, each in (job.settings | programs).items() if programs.get(key, True)}
    return job.model_copy(update={"settings": kept})


def check_node(job: TrialJob, cwd: Path) -> None:
    """Raise if this cluster node cannot run the job. Unchecked, it would take and fail most trials."""
    installed_plugins().hook.anna_check_node(settings=with_local_programs(job).settings, folder=cwd)


def rewrite_paths(folder: Path, as_here: Callable[[str], str]) -> None:
    """Replace a cluster node's paths with local paths in a finished trial's JSON files and model."""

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


def _needed_for(registry: Registry, *paths: Path) -> list[Path]:
    return [file for path in paths for files in registry.hook.anna_needed_files(path=path) for file in files]


def _is_program(registry: Registry, file: Path) -> bool:
    """Whether a file is an executable that no plugin asks to copy. Cluster nodes use their own."""
    return file.suffix in ("", ".sh", ".exe") and os.access(file, os.X_OK) and not _needed_for(registry, file)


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
