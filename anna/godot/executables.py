"""Running an executable to read its version or its help."""

import os
import subprocess
from functools import cache
from pathlib import Path

_ANSWER_SECONDS = 20


def is_executable(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)  # noqa: PTH113 - is_file() may raise


def printed_for(path: Path, *flags: str) -> str:
    return _ask(path, flags, path.stat().st_mtime_ns)


@cache
def _ask(path: Path, flags: tuple[str, ...], _modified: int) -> str:
    """Return what an executable prints for flags. Its exit status is ignored: Godot 3.2 returns 255."""
    try:
        done = subprocess.run(
            [path, *flags],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stdout + done.stderr).decode(errors="replace")
