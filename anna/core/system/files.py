"""Writing files so that a crash leaves no partial file, and naming anna's folders."""

import errno
import json
import os
import re
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

# Windows refuses to move or replace a file while a reader or a virus scanner has it open.
_HELD_WAITS = [0.01 * 2**each for each in range(10)]


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` only once the block has finished without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        discard(draft)


def move(source: Path, path: Path) -> None:
    """Rename a file or folder to `path`, replacing a file there. Waits about 10 s if either is held open."""
    if sys.platform != "win32":
        source.replace(path)
        return
    for seconds in _HELD_WAITS:
        with suppress(PermissionError):
            source.replace(path)
            return
        time.sleep(seconds)
    raise PermissionError(errno.EACCES, "Another program has it open, or it is read-only", str(path))


def discard(path: Path) -> None:
    """Delete a file that is no longer needed. One that another program holds open is left."""
    with suppress(FileNotFoundError, PermissionError):
        path.unlink()


def check_writable(folder: Path) -> None:
    """Raise OSError if no file can be made in `folder`. On Windows, tempfile would try 2**31 names first."""
    probe = folder / f".{secrets.token_hex(4)}.tmp"
    probe.touch(exist_ok=False)
    discard(probe)


def write_json(path: Path, value: Any) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n")


def drop_torn_line(path: Path) -> None:
    """Remove an unfinished last line, which a killed run may have left, before appending to a log."""
    if path.exists():
        with path.open("rb+") as file:
            file.truncate(file.read().rfind(b"\n") + 1)


def cache_dir() -> Path:
    """The user's cache folder for anna. Everything in it can be made again."""
    if chosen := os.environ.get("ANNA_CACHE_DIR"):
        return Path(chosen)
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local"
    elif sys.platform == "darwin":
        base = Path.home() / "Library" / "Caches"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "anna"


def unique_folder_name(subject: str, algorithm: str) -> str:
    """Make a unique folder name for a run or sweep from the time, `subject`, `algorithm` and a random id."""
    stem = re.split(r"[/\\:]", subject)[-1].removesuffix(".tscn")
    words = re.sub(r"[^\w-]+", "_", f"{stem[:40]}-{algorithm}")
    return f"{datetime.now():%Y%m%d-%H%M%S}-{words}-{secrets.token_hex(2)}"
