"""Install the plugin first: anna finds it by its entry point."""

import pytest
from hypothesis import settings

import anna
from anna_drag.scene import DragScene
from anna_drag.settings import CellularSettings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_scene(tmp_path):
    def make(purpose="eval", games=1, **given):
        run, own = anna.RunSettings(num_envs=games), CellularSettings(**given)
        return DragScene(
            anna.SceneContext(name="drag", run=run, settings=own, purpose=purpose, log_dir=tmp_path)
        )

    return make
