"""The settings of the user's Godot editor: reading them, and running an editor on an amended copy."""

import json
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from anna.godot.engines import Engine
from anna.godot.projects.scene_text import read_text
from anna.godot.user_data import UserData

_EMPTY = '[gd_resource type="EditorSettings" format=2]\n\n[resource]\n'
_FIRST_WITH_OWN_FILE = (4, 3)
# The environment variable that locates the editor's settings, and their folder relative to its value.
_VARIABLE, _FOLDER = {
    "win32": ("APPDATA", Path("Godot")),
    "darwin": ("HOME", Path("Library/Application Support/Godot")),
}.get(sys.platform, ("XDG_CONFIG_HOME", Path("godot")))


def editor_setting(engine: Engine, key: str) -> str:
    """Return a string setting of the user's Godot editor, or "" if it is not set."""
    found = re.findall(rf'^{re.escape(key)} *= *"(.*)"\s*$', _users_settings(engine), re.MULTILINE)
    return re.sub(r"\\(.)", r"\1", found[-1]) if found else ""


def amended_settings(engine: Engine, changes: Mapping[str, str | int], user_data: UserData) -> dict[str, str]:
    """Copy the editor settings to `user_data` with `changes`. Return environment variables to use them.

    On Windows and macOS the settings share a folder with `user://`, so moving that would lose them.
    """
    lines = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in changes.items())
    file = user_data.folder / _FOLDER.name / _file_name(engine.major, engine.numbers[1])
    file.parent.mkdir()
    file.write_text(f"{_users_settings(engine)}\n{lines}", encoding="utf-8")
    with suppress(OSError):  # Blender inherits the variable, and must still find the user's add-ons
        (user_data.folder / "blender").symlink_to(_config_home() / "blender", target_is_directory=True)
    return user_data.variables | {"XDG_CONFIG_HOME": str(user_data.folder)}


def _users_settings(engine: Engine) -> str:
    """Return the text of the editor's settings file for this Godot version, or for an earlier one."""
    self_contained = engine.path.resolve().with_name("editor_data")
    for folder in (self_contained, _config_home() / _FOLDER):
        for minor in range(engine.numbers[1], -1, -1):
            if "\n[resource]" in (text := read_text(folder / _file_name(engine.major, minor))):
                return text
    return _EMPTY


def _config_home() -> Path:
    return Path(os.environ.get(_VARIABLE) or Path.home() / ".config")


def _file_name(major: int, minor: int) -> str:
    return f"editor_settings-{major}{f'.{minor}' if (major, minor) >= _FIRST_WITH_OWN_FILE else ''}.tres"
