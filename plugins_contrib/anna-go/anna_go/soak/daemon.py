"""Locks a folder for one soak test, starts the test in the background, and stops it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

import anna
from anna.toolkit import discard
from anna.toolkit.processes import OWN_SESSION
from anna_go.soak.logbook import mark_stopped

LOG_FILE = "daemon.log"
_LOCK_FILE, _PID_FILE = ".lock", "daemon.pid"
_POLL_SECONDS = 0.05
_STOP_SECONDS = 30


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Lock a folder for one soak. The operating system releases the lock however the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise anna.InputError(f"{folder} is not a folder.", "Choose another --out-dir.") from None
    try:
        held = FileLock(folder / _LOCK_FILE).acquire(timeout=0.5)  # `stop` takes it for an instant
    except Timeout:
        raise anna.InputError(
            f"A soak is already running in {folder}.",
            "End it with `anna go stop`, or choose another --out-dir.",
        ) from None
    with held:
        discard(folder / _PID_FILE)
        try:
            yield
        finally:
            discard(folder / _PID_FILE)


def announce(folder: Path) -> None:
    """Tell `detach` and `stop` that the soak is under way."""
    with anna.atomic_write(folder / _PID_FILE) as file:
        file.write(f"{os.getpid()}\n".encode())


def detach(folder: Path, arguments: Sequence[str]) -> int:
    """Run `anna` with these arguments in the background. Returns its process id once it is under way."""
    with claim(folder):  # refuses a folder that is taken, here where the user sees it
        pass
    with (folder / LOG_FILE).open("ab") as log:
        start = log.tell()
        daemon = subprocess.Popen(
            [sys.executable, "-P", "-m", "anna", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **OWN_SESSION,
        )
    while not (pid := _announced_by(folder, daemon.pid)) and daemon.poll() is None:
        time.sleep(_POLL_SECONDS)
    if daemon.returncode:
        with (folder / LOG_FILE).open("rb") as written:
            written.seek(start)
            said = written.read(8192).decode(errors="replace")
        kind = anna.InputError if daemon.returncode == anna.InputError.exit_code else anna.RunError
        raise kind("The soak did not start.", output=said)
    return pid or daemon.pid


def stop(folder: Path) -> int | None:
    """End the folder's soak and wait for it. Returns its process id, or None if there was none."""
    stopping, deadline = None, time.monotonic() + _STOP_SECONDS
    while _is_claimed(folder):
        if stopping is None and (pid := _announced(folder)):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if "harden" in process.cmdline():  # an id from another machine or container means nothing
                    process.terminate()
                    stopping = pid
        if time.monotonic() > deadline:
            raise anna.RunError(
                f"The soak in {folder} did not stop within {_STOP_SECONDS} s.",
                f"Kill the process in {_PID_FILE} where it runs: no finished game will be lost.",
            )
        time.sleep(_POLL_SECONDS)
    if stopping and _announced(folder) == stopping:  # Windows ends a process without letting it tidy up
        with claim(folder), suppress(FileNotFoundError):
            mark_stopped(folder)
    return stopping


def _is_claimed(folder: Path) -> bool:
    if not (folder / _LOCK_FILE).exists():
        return False
    try:
        with FileLock(folder / _LOCK_FILE, timeout=0):
            return False
    except Timeout:
        return True


def _announced_by(folder: Path, child: int) -> int | None:
    """The announced id, if it is `child` or its child: a virtual environment's python.exe is a launcher."""
    with suppress(psutil.Error):
        if (pid := _announced(folder)) and child in (pid, psutil.Process(pid).ppid()):
            return pid
    return None


def _announced(folder: Path) -> int | None:
    try:
        return int((folder / _PID_FILE).read_text())
    except (OSError, ValueError):
        return None
