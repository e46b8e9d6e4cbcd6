"""What only Windows can show. `make test-windows` runs these tests under Wine."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from anna.core.system.supervisor import kill_tree

collect_ignore_glob = [] if sys.platform == "win32" else ["*"]


class Console(subprocess.Popen):
    """A command in a console of its own."""

    def __init__(self, *command):
        with Path("console.log").open("wb") as log:
            super().__init__(
                [sys.executable, Path(__file__).with_name("console.py"), *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                creationflags=subprocess.CREATE_NO_WINDOW,
            )

    def ctrl_c(self):
        self.stdin.write(b"\n")
        self.stdin.flush()

    def output(self, code):
        self.communicate(timeout=300)
        text = Path("console.log").read_text(errors="replace")
        assert self.returncode == code, text
        return text


@pytest.fixture
def console(monkeypatch):
    """Starts a `Console`, with the installed anna.exe on PATH. It ends with the test."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=";")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    with ExitStack() as stack:

        def start(*command):
            started = stack.enter_context(Console(*command))
            stack.callback(lambda: started.poll() is None and kill_tree(started.pid))
            return started

        yield start
