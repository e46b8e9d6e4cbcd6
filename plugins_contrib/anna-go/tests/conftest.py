"""Install the plugin first: anna finds it by its entry point."""

import json
import os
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
