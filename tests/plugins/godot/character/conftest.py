import pytest

from tests.godot.conftest import _leaves_no_process  # noqa: F401
from tests.plugins.godot.character.games import CharacterGame


@pytest.fixture
def make(tmp_path):
    return lambda *engine, **choices: CharacterGame(tmp_path / "mój gra's", *engine, **choices)
