import shutil
from contextlib import suppress

import psutil
import pytest

from tests.conftest import engine_path
from tests.godot.levels import descendants
from tests.plugins.godot.odisea.games import GAME


@pytest.fixture(autouse=True)
def _own_world(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    before = descendants()
    yield
    left = descendants() - before
    for process in left:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert not left


@pytest.fixture
def game(_own_world, tmp_path, monkeypatch):
    """A copy of the stand-in for Odisea, as the working folder."""
    root = shutil.copytree(GAME, tmp_path / "odisea año")
    monkeypatch.chdir(root)
    monkeypatch.setenv("GODOT_BIN", engine_path("godot3"))
    monkeypatch.setenv("STAND_IN_SEED", "1")
    return root
