from tests.godot.conftest import _leaves_no_process, _own_folders  # noqa: F401
from tests.plugins.godot.agents.conftest import _quick  # noqa: F401
