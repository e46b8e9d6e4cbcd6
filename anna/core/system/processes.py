"""Child processes that end with anna, however anna ends."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from anna.core.system import supervisor


def start_supervised(command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Run `command` until the returned supervisor process's stdin closes. `options` go to `Popen`."""
    return subprocess.Popen(
        [sys.executable, "-I", "-S", supervisor.__file__, *command],
        stdin=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,  # Ctrl-C must reach only anna, which saves before it ends its children
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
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
