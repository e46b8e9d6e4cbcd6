import pytest

from tests.conftest import engine_path
from tests.godot.levels import Sketch, descendants


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Bakes, and the files that the engine keeps for each project, stay in the test's folder."""
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def _leaves_no_process():
    before = descendants()
    yield
    assert descendants() <= before


@pytest.fixture(params=["godot3.2", "godot3", "godot4"])
def sketch(request, tmp_path):
    """An empty level for each engine in turn, in a folder with an awkward name."""
    return Sketch(tmp_path / "mój projekt's", engine_path(request.param))
