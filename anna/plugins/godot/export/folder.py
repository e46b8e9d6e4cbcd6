"""The folder of a GDScript export: its layout, the header of generated files, and its metadata file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from anna import InputError
from anna.godot.project import Project
from anna.godot.projects.exemption import without_warnings
from anna.toolkit import check_version

VERSION = 1
MAX_RECORD_BYTES = 16 * 2**20
RECORD = "anna.export"  # not .json, which Godot 4 would pack into the game
LAYOUTS = {3: "godot3", 4: "godot4"}

MARK = "Written by anna export, and replaced by the next one."
_EXPORT_AGAIN = "Export the model again."


def folder_of(out: Path) -> Path:
    return out.with_suffix("") if out.suffix == ".gd" else out


def marked(source: str, major: int, project: Project | None) -> bytes:
    """Add anna's "generated" header to a script, and exempt it from the project's GDScript warnings."""
    return f"# {MARK}\n{without_warnings(source, major, project)}".encode()


def is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        return MARK.encode() in file.read(200)


def record(manifest: Mapping[str, Any], major: int) -> bytes:
    content = {"note": MARK, "version": VERSION, "godot": major, "model": manifest}
    return json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n"


def read_records(path: Path) -> dict[int, tuple[Path, dict[str, Any]]]:
    """Read the export at `path` (its folder or a script) as {Godot major version: (folder, manifest)}."""
    for folder in (folder_of(path), *([path.parent] if path.suffix == ".gd" else [])):
        for places in ([folder], [folder / name for name in LAYOUTS.values()]):
            if found := [_read(each / RECORD) for each in places if (each / RECORD).is_file()]:
                return dict(found)
    return {}


def _read(file: Path) -> tuple[int, tuple[Path, dict[str, Any]]]:
    try:
        if file.stat().st_size > MAX_RECORD_BYTES:
            raise InputError(f"{file} is over the limit of {MAX_RECORD_BYTES >> 20} MB.", _EXPORT_AGAIN)
        content = json.loads(file.read_bytes())
        check_version(file, content["version"], VERSION)
        if content["godot"] not in LAYOUTS:
            raise ValueError
        return int(content["godot"]), (file.parent.absolute(), dict(content["model"]))
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{file} is damaged.", _EXPORT_AGAIN) from error
