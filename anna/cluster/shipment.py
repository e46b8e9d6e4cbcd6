"""Sending project files to cluster nodes. Each machine caches them by hash, so no file is sent twice."""

import hashlib
import json
import logging
import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from anna.core.errors import InputError
from anna.core.system.files import cache_dir

log = logging.getLogger(__name__)

_KEPT_SECONDS = 30 * 24 * 3600
_BATCH_BYTES = 32 * 2**20
_MOST_BYTES = 8 * 10**9
_IMPORT_CACHES = (".godot", ".import", ".mono")  # with these, a node needs no editor
_NEVER = {"__pycache__", "node_modules", "nohup.out", "export_presets.cfg"}  # presets may hold passwords
_NEVER_IN_IMPORT_CACHE = {"editor", "shader_cache", "exported", "export_credentials.cfg"}
_OF_A_MODEL = (".zip", ".meta.json")
_MARKS_OF_NO_SOURCE = {".gdignore", "pyvenv.cfg"}


@dataclass(frozen=True)
class Shipment:
    root: Path  # on the machine that packed it
    files: Mapping[str, tuple[str, bool]]  # by path within `root`: the hash, and whether it is executable

    @property
    def name(self) -> str:
        return hashlib.sha256(json.dumps(sorted(self.files.items())).encode()).hexdigest()[:24]

    def moved(self, path: str, copy: Path) -> str:
        """Translate a shipped file's path to its path in the folder `copy`. Other text is unchanged."""
        inside = Path(path).is_relative_to(self.root) and Path(path).relative_to(self.root).as_posix()
        return str(copy / inside) if inside and inside in self.files else path


def source_files(root: Path) -> Iterator[Path]:
    """Yield a project's files, except hidden files, logs, models and folders that hold a `.gdignore`."""
    for folder, subfolders, names in os.walk(root, followlinks=True):
        inside = Path(folder).relative_to(root)
        is_import_cache = str(inside) in _IMPORT_CACHES
        is_loop = any((root / above).samefile(folder) for above in inside.parents)
        if is_loop or (inside.parts and not is_import_cache and _MARKS_OF_NO_SOURCE.intersection(names)):
            subfolders.clear()
            continue
        never = _NEVER | _NEVER_IN_IMPORT_CACHE if is_import_cache else _NEVER
        subfolders[:] = [n for n in subfolders if n not in never and (n[0] != "." or n in _IMPORT_CACHES)]
        zips = (name.removesuffix(".zip") for name in names if name.endswith(".zip"))
        models = {f"{each}{end}" for each in zips if f"{each}.meta.json" in names for end in _OF_A_MODEL}
        for name in set(names) - never - models:
            if name[0] != "." and not name.endswith(".log") and Path(folder, name).is_file():
                yield Path(folder, name)


def pack(root: Path, files: Iterable[Path]) -> Shipment:
    """Copy the files into the local cache, so that every node gets the same version despite later edits."""
    readable = sorted({file for file in files if os.access(file, os.R_OK)})
    size = sum(file.stat().st_size for file in readable)
    if size > _MOST_BYTES:
        raise InputError(
            f"{root} holds {size / 1e9:.0f} GB, which is too much to ship to the cluster.",
            "Put an empty .gdignore file in each folder that the scene does not need.",
        )
    packed = {}
    for file in readable:
        content = file.read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        store({digest: content})
        packed[file.relative_to(root).as_posix()] = digest, os.access(file, os.X_OK)
    if packed:
        log.info("Shipping %.1f MB of %s.", size / 1e6, root)
    _tidy()
    return Shipment(root, packed)


def batches(digests: Iterable[str]) -> Iterator[dict[str, bytes]]:
    files, batch, size = shelf("files"), {}, 0
    for digest in digests:
        batch[digest] = (files / digest).read_bytes()
        size += len(batch[digest])
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def lacking(shipment: Shipment) -> set[str]:
    files = shelf("files")
    return {digest for digest, _ in shipment.files.values() if not _renewed(files / digest)}


def store(contents: Mapping[str, bytes]) -> None:
    files = shelf("files")
    for digest, content in contents.items():
        if not _renewed(files / digest):
            write_file(files / digest, content)


def unpack(shipment: Shipment) -> Path:
    """Build a shipment's folder atomically, from copies of cached files that an engine may then change."""
    files, copy = shelf("files"), shelf("projects") / shipment.name
    if not _renewed(copy):
        draft = shelf("work") / secrets.token_hex(8)
        draft.mkdir()
        for name, (digest, may_run) in shipment.files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(files / digest, draft / name)
            if may_run:
                (draft / name).chmod(0o755)
        with suppress(OSError):  # another run has already created the folder
            draft.rename(copy)
        shutil.rmtree(draft, ignore_errors=True)
        _tidy()
    return copy.resolve()


def shelf(name: str) -> Path:
    folder = cache_dir().absolute() / "cluster" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_file(path: Path, content: bytes) -> None:
    """Replace a file atomically. Unlike `atomic_write` it skips fsync, too slow for thousands of files."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    draft.write_bytes(content)
    draft.replace(path)


def _renewed(path: Path) -> bool:
    """Touch a cached path to postpone its expiry, and return whether it exists."""
    try:
        os.utime(path)
    except FileNotFoundError:
        return False
    return True


def _tidy() -> None:
    oldest = time.time() - _KEPT_SECONDS
    for path in shelf("").glob("*/*"):
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
