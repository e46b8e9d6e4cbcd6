"""Fixtures that every test may use."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

ENGINES = Path(__file__).parent.parent / ".engines" / "bin"


def engine_path(name):
    """A launcher from `make engines`. A missing one skips the test, or fails it in CI."""
    path = ENGINES / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed: run `make engines`")
    return str(path)


@pytest.fixture(scope="session", params=["godot3", "godot4"])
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
