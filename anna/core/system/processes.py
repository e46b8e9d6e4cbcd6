"""Child processes that end with anna, however anna ends."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from anna.core.system import supervisor

OWN_SESSION: dict[str, Any] = {"start_new_session": True}
"""Options for `Popen` that keep the terminal's Ctrl-C, and its closing, from reaching the child."""
if sys.platform == "win32":
    OWN_SESSION = {"creationflags": subprocess.CREATE_NO_WINDOW}  # a console of its own, which is not shown


def start_supervised(
    command: Sequence[str], *, batch: bool = False, **options: Any
) -> subprocess.Popen[bytes]:
    """Run `command` until the returned supervisor process's stdin closes. `options` go to `Popen`.

    With `batch`, it is scheduled for throughput, which suits a program that nobody watches.
    """
    return subprocess.Popen(
        [sys.executable, "-I", "-S", supervisor.__file__, *[supervisor.BATCH] * batch, *command],
        stdin=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        **OWN_SESSION,  # Ctrl-C must reach only anna, which saves before it ends its children
        **options,
    )


def kill_supervised(process: subprocess.Popen[bytes]) -> None:
    """Kill a supervisor with everything that it started, and wait for it."""
    assert process.stdin
    if process.returncode is None:  # until a process is waited for, its id cannot be reused
        with suppress(ProcessLookupError, PermissionError):
            supervisor.kill_tree(process.pid)
    process.stdin.close()
    process.wait()
