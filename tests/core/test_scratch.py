import subprocess
import sys
import tempfile

import pytest

from anna.core.system.scratch import ScratchFolder, passing_log_dir

KILLED_WHILE_A_GAME_RUNS = """
import os, pathlib, signal, sys
from anna.godot.process import GameProcess
from anna.toolkit import passing_log_dir

with passing_log_dir() as logs:
    game = GameProcess([sys.executable, "-c", ""], {}, logs / "game.log", print)
    game.wait(60)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
"""


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """Lists all that is in the temporary folder and in the cache's logs."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: {*tmp_path.glob("temp/*"), *tmp_path.glob("cache/logs/*")}


def test_the_folders_of_a_killed_anna_go_and_those_in_use_stay(folders):
    with ScratchFolder("living") as living:
        (living / "file").touch()
        before = folders()
        subprocess.run([sys.executable, "-c", KILLED_WHILE_A_GAME_RUNS], check=False)
        assert len([each for each in folders() - before if each.is_dir()]) == 2
        with ScratchFolder("next"), passing_log_dir():
            pass
        assert folders() == before
        assert (living / "file").exists()
    assert not folders()


def test_the_logs_of_a_failure_are_kept(folders):
    def fail(*names):
        with passing_log_dir() as logs:
            for name in names:
                (logs / name).touch()
            raise ValueError(logs)

    for names in (["game.log"], []):
        with pytest.raises(ValueError, match="logs"):
            fail(*names)
    assert [(each / "game.log").exists() for each in folders()] == [True]


def test_logs_need_no_cache_that_can_be_written(folders, tmp_path):
    (tmp_path / "cache").touch()
    with passing_log_dir() as logs:
        assert logs.is_dir()
