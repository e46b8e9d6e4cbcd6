"""Running a remote call in a cluster worker, and replying with its result, logs and changed files."""

import hashlib
import logging
import pickle
import secrets
import shutil
import traceback
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from time import monotonic
from typing import Any

from anna.cluster.shipment import shelf
from anna.core.errors import AnnaError, RunError

_MIRROR_SECONDS = 2.0  # a lost node loses at most this many seconds of logs
_MIRROR_BYTES_PER_SECOND = 500_000  # files are sent whole, so large files are sent less often


@dataclass(frozen=True, slots=True)
class Reply:
    value: Any  # or the `AnnaError` that was raised
    notices: list[tuple[str, int, str, dict[str, bool]]]  # logger, level, message and `extra`
    files: dict[tuple[str, str], bytes]  # by mirror (a folder copied back to the caller) and file name


class _Outbox(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.mirrors: dict[Path, Collection[str]] = {}  # folders to copy back, with names to skip
        self.due_at = 0.0
        self._notices: list[tuple[str, int, str, dict[str, bool]]] = []
        self._files: dict[tuple[str, str], bytes] = {}
        self._sent: dict[Path, tuple[int, int]] = {}

    def emit(self, record: logging.LogRecord) -> None:
        extra = {"once": getattr(record, "once", False)}
        self._notices.append((record.name, record.levelno, record.getMessage(), extra))

    def gather(self) -> None:
        """Collect the changed files for the next reply. Hidden files (temporary files, locks) are skipped."""
        for mirror, without in self.mirrors.items():
            for file in mirror.rglob("[!.]*"):
                name = file.relative_to(mirror)
                with suppress(OSError):  # a folder, or a file that has just gone
                    state = file.stat().st_size, file.stat().st_mtime_ns
                    if self._sent.get(file) != state and name.parts[0] not in without:
                        self._files[str(mirror), name.as_posix()] = file.read_bytes()
                        self._sent[file] = state
        size = sum(map(len, self._files.values()))
        self.due_at = monotonic() + max(_MIRROR_SECONDS, size / _MIRROR_BYTES_PER_SECOND)

    def reply(self, value: Any) -> Reply:
        if monotonic() >= self.due_at or isinstance(value, AnnaError):
            self.gather()
        reply = Reply(value, self._notices, self._files)
        self._notices, self._files = [], {}
        return reply


@cache
def _outbox() -> _Outbox:
    logger, outbox = logging.getLogger("anna"), _Outbox()
    logger.addHandler(outbox)
    logger.setLevel(logging.INFO)
    return outbox


def serve(request: bytes) -> bytes:
    outbox = _outbox()
    try:
        function, arguments = pickle.loads(request)
        value = function(*arguments)
    except AnnaError as error:
        value = error
    except Exception as error:
        value = RunError(f"{type(error).__name__}: {error}", output=traceback.format_exc(-4).strip())
    return pickle.dumps(outbox.reply(value), pickle.HIGHEST_PROTOCOL)


def new_mirror(without: Collection[str]) -> Path:
    folder = shelf("work") / secrets.token_hex(8)
    folder.mkdir()
    _outbox().mirrors[folder] = without
    return folder


def flush_mirrors() -> None:
    """Send the changed files of the mirrored folders with this call's reply, without the usual delay."""
    _outbox().gather()


def end_mirrors() -> None:
    flush_mirrors()
    outbox = _outbox()
    while outbox.mirrors:
        shutil.rmtree(outbox.mirrors.popitem()[0], ignore_errors=True)


@cache
def identity() -> str:
    """anna's version with a hash of its source, since different checkouts may share a version."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for file in sorted([*package.rglob("*.py"), *package.rglob("*.gd")], key=Path.as_posix):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('anna-rl')} ({digest.hexdigest()[:8]})"
