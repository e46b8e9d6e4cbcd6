"""JSON Lines that survive a kill in the middle of a write."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import anna

MAX_LINE_BYTES = 16 * 2**20


def append(path: Path, *records: Mapping[str, Any]) -> None:
    """Append records in one write, flushed to disk. A torn last line is first given its newline."""
    data = "".join(json.dumps(each, separators=(",", ":"), allow_nan=False) + "\n" for each in records)
    with path.open("a+b") as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                data = "\n" + data
        file.write(data.encode())
        file.flush()
        os.fsync(file.fileno())


def read(path: Path) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Yield the number of each non-blank line and its object, or None if the line is torn or too long."""
    with path.open("rb") as file:
        number = 0
        while line := file.readline(MAX_LINE_BYTES + 1):
            number += 1
            if len(line) > MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_LINE_BYTES)
                yield number, None
            elif line.strip():
                yield number, _object_in(line)


def read_versioned(path: Path, newest: int) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """As `read`, but a record of a newer format is an error."""
    for number, record in read(path):
        if record and isinstance(version := record.get("version"), int) and version > newest:
            raise anna.InputError(
                f"Line {number} of {path} has format {version}, and this anna-go reads {newest}.",
                "Upgrade anna-go.",
            )
        yield number, record


def file_in(path: Path, name: str, command: str) -> Path:
    """Return `path`, or the file `name` in it if it is a folder. `command`, for errors, writes such files."""
    file = path / name if path.is_dir() else path
    if not file.is_file():
        raise anna.InputError(f"There is no file {file}.", f"Give a {name} of `{command}`, or its folder.")
    return file


def _object_in(line: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
