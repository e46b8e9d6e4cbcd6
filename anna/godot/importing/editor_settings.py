"""The settings of the user's Godot 4 editor: reading them, and running an editor on an amended copy."""

import json
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from anna.godot.engines import Engine
from anna.godot.projects.scene_text import read_text

_EMPTY = '[gd_resource type="EditorSettings" format=3]\n\n[resource]\n'
_FIRST_MINOR_WITH_OWN_FILE = 3
# The environment variable that locates the editor's settings, and their folder relative to its value.
_VARIABLE, _FOLDER = {
    "win32": ("APPDATA", "Godot"),
    "darwin": ("HOME", "Library/Application Support/Godot"),
}.get(sys.platform, ("XDG_CONFIG_HOME", "godot"))


def editor_setting(engine: Engine, key: str) -> str:
    """Return a string setting of the user's Godot editor, or "" if it is not set."""
    found = re.findall(rf'^{re.escape(key)} *= *"(.*)"\s*$', _users_settings(engine), re.MULTILINE)
    return re.sub(r"\\(.)", r"\1", found[-1]) if found else ""


def amended_settings(engine: Engine, changes: Mapping[str, str | int], scratch: Path) -> dict[str, str]:
    """Copy the editor settings to `scratch` with `changes`. Return environment variables to use them."""
    lines = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in changes.items())
    file = scratch / _FOLDER / _file_name(engine.numbers[1])
    file.parent.mkdir(parents=True)
    file.write_text(f"{_users_settings(engine)}\n{lines}", encoding="utf-8")
    with suppress(OSError):  # Blender inherits the variable, and must still find the user's add-ons
        (scratch / "blender").symlink_to(_config_home() / "blender", target_is_directory=True)
    return {_VARIABLE: str(scratch)}


def _users_settings(engine: Engine) -> str:
    """Return the text of the editor's settings file for this Godot version, or for an earlier one."""
    self_contained = engine.path.resolve().with_name("editor_data")
    for folder in (self_contained, _config_home() / _FOLDER):
        for minor in range(engine.numbers[1], -1, -1):
            if "\n[resource]" in (text := read_text(folder / _file_name(minor))):
                return text
    return _EMPTY


def _config_home() -> Path:
    return Path(os.environ.get(_VARIABLE) or Path.home() / ".config")


def _file_name(minor: int) -> str:
    return f"editor_settings-4{f'.{minor}' if minor >= _FIRST_MINOR_WITH_OWN_FILE else ''}.tres"
