import numpy as np
import pytest

from anna.core.errors import InputError
from anna.nav import level as bakes
from anna.nav.level import Level, Player
from tests.nav.levels import floor, level


def test_a_bake_is_read_as_it_was_written(tmp_path):
    facts = {"player": Player((1, 2, 3), 0.3, 1.5, 5), "removed": ("Héro",), "unfaithful": ("Door moves",)}
    written = level(floor(), targets=[(1, 2, 3)], tick_rate=30, **facts)
    written.save(tmp_path / "bake.npz")
    read = Level.load(tmp_path / "bake.npz")
    assert all(np.array_equal(value, vars(read)[name]) for name, value in vars(written).items())


def test_newer_and_damaged_bakes_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "bake.npz"
    with monkeypatch.context() as future:
        future.setattr(bakes, "FORMAT_VERSION", 99)
        level(floor()).save(path)
    with pytest.raises(InputError, match="newer anna"):
        Level.load(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="cannot be read"):
        Level.load(path)
