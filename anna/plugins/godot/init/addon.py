"""Installs an addon. It records each file's hash, so that an update can keep files that the user edited."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from anna import atomic_write
from anna.godot.project import Project
from anna.godot.projects.addon_files import FOLDER, addon_files
from anna.toolkit import write_json

Change = Literal["written", "updated", "removed", "unchanged", "kept"]

RECORD = "installed.json"
_RECORD_VERSION = 1


def install_addon(project: Project) -> dict[Path, Change]:
    return install_files(project.file(FOLDER), addon_files(project))


def install_files(folder: Path, files: Mapping[str, str]) -> dict[Path, Change]:
    installed = _read_record(folder / RECORD)
    changes: dict[Path, Change] = {}
    hashes = {}
    for name, text in files.items():
        path, wanted = folder / name, _hash(text.encode())
        found = _hash(path.read_bytes()) if path.exists() else None
        if found not in (None, wanted, installed.get(name)):
            changes[path], hashes[name] = "kept", installed.get(name, wanted)
            continue
        if found != wanted:
            with atomic_write(path) as file:
                file.write(text.encode())
        changes[path] = "unchanged" if found == wanted else "updated" if found else "written"
        hashes[name] = wanted
    for path in sorted(folder.glob("*.gd")):
        if path.name not in files and _hash(path.read_bytes()) == installed.get(path.name):
            path.unlink()
            path.with_suffix(".gd.uid").unlink(missing_ok=True)
            changes[path] = "removed"
    if hashes != installed:
        write_json(folder / RECORD, {"version": _RECORD_VERSION, "files": hashes})
    return changes


def _read_record(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # Git may have changed the line ends
