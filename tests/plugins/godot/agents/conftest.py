import pytest

from tests.godot.conftest import _leaves_no_process, _own_folders  # noqa: F401


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
