"""Finds a Go engine, and runs it on pipes so that it ends with this process, however that ends."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

import anna
from anna.toolkit.processes import OWN_SESSION, supervisor

_HOW_TO_GET = {
    "gnugo": "Install GNU Go (`apt install gnugo`, `brew install gnu-go`)",
    "katago": "Install KataGo (https://github.com/lightvector/KataGo/releases, `brew install katago`)",
}
# The watchdog's standard input closes when this process dies, even by SIGKILL.
_WATCHDOG = (
    "import runpy, sys; kill_tree = runpy.run_path(sys.argv[1])['kill_tree']; "
    "sys.stdin.read(); kill_tree(int(sys.argv[2]))"
)


def find_engine(name: str, given: str | os.PathLike[str] | None = None) -> str:
    """Return the path of `gnugo` or `katago`: from `given`, GNUGO_BIN or KATAGO_BIN, PATH or /usr/games."""
    variable = f"{name.upper()}_BIN"
    named = given or os.environ.get(variable)
    if named:
        found = shutil.which(os.path.expanduser(named))  # noqa: PTH111 (a Path would lose a leading ./)
    else:
        found = shutil.which(name) or shutil.which(name, path="/usr/games")
    if found is None:
        cause = f"{named} is not a program that can be run." if named else f"{name} was not found."
        raise anna.InputError(cause, f"{_HOW_TO_GET[name]}, and put it on PATH or name it in {variable}.")
    return found


class Child:
    """A child process on binary pipes. Raises OSError if it cannot start. Drain a piped `stderr`."""

    def __init__(self, command: Sequence[str], stderr: int | IO[bytes] | None = subprocess.DEVNULL) -> None:
        # In a session of its own, it is spared the terminal's Ctrl-C and can be killed with its children.
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, **OWN_SESSION
        )
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _WATCHDOG, supervisor.__file__, str(self.process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **OWN_SESSION,
        )

    def close(self) -> None:
        """Kill the process and its descendants. Threads that read its output then see the end of the file."""
        if self._watchdog.returncode is not None:
            return
        with suppress(ProcessLookupError, PermissionError):
            supervisor.kill_tree(self.process.pid)
        self._watchdog.kill()
        self._watchdog.communicate()
        self.process.wait()
        for pipe in (self.stdin, self.stdout):
            with suppress(OSError):
                pipe.close()
