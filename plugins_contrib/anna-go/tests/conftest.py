"""Install the plugin first: anna finds it by its entry point."""

import json
import os
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import anna
from anna.cli import main
from anna_go.child import find_engine

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

_LAUNCHERS = Path(__file__).absolute().parents[3] / ".engines" / "bin"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def _engine(name, monkeypatch):
    """The launcher of `make engines`, or the user's own. A missing one skips the test, or fails it in CI."""
    try:
        path = find_engine(name, _LAUNCHERS / name if (_LAUNCHERS / name).exists() else None)
    except anna.InputError:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: run `make engines`")
    monkeypatch.setenv(f"{name.upper()}_BIN", path)
    return path


@pytest.fixture
def gnugo(monkeypatch):
    return _engine("gnugo", monkeypatch)


@pytest.fixture
def katago(monkeypatch):
    return _engine("katago", monkeypatch)


@dataclass
class Outcome:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def go(capfd):
    """Runs `anna go` in this process: `go("export --errors", path, code=0)`. Only the first text is split."""

    def run(line, *more, code=0):
        capfd.readouterr()
        exit_code = main(["go", *line.split(), *map(str, more)])
        outcome = Outcome(*capfd.readouterr())
        assert exit_code == code, outcome.err
        return outcome

    return run


@pytest.fixture
def go_process():
    """Starts `anna go` as a process, which ends with the test."""
    with ExitStack() as stack:

        def start(line, *more):
            command = [sys.executable, "-m", "anna", "go", *line.split(), *map(str, more)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait


@pytest.fixture
def serving():
    """Runs a socketserver's server until the test ends."""
    with ExitStack() as stack:

        def start(server):
            stack.enter_context(server)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def scripted(serving):
    """A GTP server that answers `genmove` from a list, and then passes. It keeps its commands in `heard`.

    An entry is a move, raw bytes, None to hang up, or a function that returns one of those.
    """

    def start(*script, refuses=None):
        remaining = iter(script)

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                with suppress(OSError):
                    for line in self.rfile:
                        number, _, command = line.decode().strip().partition(" ")
                        server.heard.append(command or number)
                        reply = next(remaining, "pass") if command.startswith("genmove") else ""
                        reply = reply() if callable(reply) else reply
                        if reply is None or not command:
                            return
                        sign = "?" if refuses and command.startswith(refuses) else "="
                        framed = reply if isinstance(reply, bytes) else f"{sign}{number} {reply}\n\n".encode()
                        self.wfile.write(framed)

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        server.daemon_threads, server.heard, server.port = True, [], server.server_address[1]
        return serving(server)

    return start
