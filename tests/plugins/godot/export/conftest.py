import pytest

import anna
from tests.godot.levels import descendants


@pytest.fixture(autouse=True)
def _own_world(tmp_path_factory, monkeypatch):
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    before = descendants()
    yield
    assert descendants() <= before


@pytest.fixture(scope="session")
def arena_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arena")
    settings = {"model_out": folder / "pilot.zip", "runs_dir": folder, "cpu_threads": 1, "from_scratch": True}
    settings["godot.task.layout"] = "navigation"  # as released models have it
    return anna.train("arena", engine="twin", timesteps=150_000, verify=False, **settings).model
