"""Fixtures that every test may use."""

import gc
import json
import os
import signal
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from anna.cli import main
from anna.core.discovery import plugin_sources
from anna.core.registry import Registry
from anna.core.system.machine import THREAD_VARIABLES
from tests.searches import RememberedSearches

# Before torch is imported. Its idle threads would spin, on cores that other tests and games need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))

plugin_sources.entry_points = cache(plugin_sources.entry_points)  # or each command reads every package again

gc.set_threshold(10_000, 10, 30)  # as the program does

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ENGINES = Path(__file__).parent.parent / ".engines" / "bin"
# As in CI, a test finds these only by naming them.
os.environ["PATH"] = os.pathsep.join(each for each in os.get_exec_path() if ".engines" not in each)


def pytest_collection_finish():
    if routes := sys.modules.get("anna.nav.paths.routes"):
        routes.dijkstra = RememberedSearches(routes.dijkstra)
    if device := sys.modules.get("anna.core.system.kernels"):
        device.start_warp()  # now, or it may compile its kernels again into some test's own cache folder
    gc.freeze()  # or each full collection walks all that torch and the tests have imported


def engine_path(name):
    """A launcher from `make engines`. A missing one skips the test, or fails it in CI."""
    path = ENGINES / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: run `make engines`")
    return str(path)


@pytest.fixture(params=["godot3", "godot4"])
def godot_bin(request):
    """Each engine generation in turn."""
    return engine_path(request.param)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test starts in an empty folder, with none of the user's settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name == "GODOT_BIN" or (name.startswith("ANNA_") and name != "ANNA_CACHE_DIR"):
            monkeypatch.delenv(name)
    for name in THREAD_VARIABLES:  # a run sets these, and must not leave them to the next test
        monkeypatch.setenv(name, "1")
    yield
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


@pytest.fixture(params=["SIGINT", "SIGTERM", "SIGBREAK" if sys.platform == "win32" else "SIGHUP"])
def stop_signal(request):
    """Each signal that stops a run. anna ignores SIGHUP under nohup, so it is made to look heeded."""
    number = signal.Signals[request.param]
    before = signal.signal(number, lambda *_: None)
    yield number
    signal.signal(number, before)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Cli:
    """Runs `anna` in this process: `cli("train --seed 1", path, code=0)`. Only the first text is split."""

    def __init__(self, capture):
        self.plugins = []
        self._capture = capture

    def register(self, plugin_class):
        """Add a plugin for this test. It also works as a class decorator."""
        self.plugins.append(plugin_class())
        return plugin_class

    def __call__(self, line, *more, code=0):
        self._capture.readouterr()
        exit_code = main([*line.split(), *map(str, more)], Registry(self.plugins))
        outcome = Outcome(exit_code, *self._capture.readouterr())
        assert code in (None, outcome.code), outcome.err
        return outcome


@pytest.fixture
def cli(capfd):
    return Cli(capfd)


@pytest.fixture
def toy_cli(cli, monkeypatch):
    """`cli` with the toy plugin, on one thread and with no TensorBoard files."""
    from tests.toys import Toys

    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    cli.register(Toys)
    return cli
