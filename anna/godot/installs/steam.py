"""Where Steam installs Godot."""

import os
import re
from pathlib import Path

from anna.godot.projects.scene_text import read_text

_IN_HOME = (
    *(".steam/steam", ".local/share/Steam", ".var/app/com.valvesoftware.Steam/.local/share/Steam"),
    "Library/Application Support/Steam",
)
_LIBRARY = re.compile(r'^\s*"path"\s+"(.+)"\s*$', re.MULTILINE)


def godot_folders() -> list[Path]:
    """Godot's folder in each of Steam's libraries, whether or not Godot is installed there."""
    libraries = [Path.home() / folder for folder in _IN_HOME]
    if programs := os.environ.get("PROGRAMFILES(X86)"):
        libraries.append(Path(programs, "Steam"))
    listed = "\n".join(read_text(each / "steamapps" / "libraryfolders.vdf") for each in libraries)
    libraries += [Path(folder.replace("\\\\", "\\")) for folder in _LIBRARY.findall(listed)]
    return [each / "steamapps" / "common" / "Godot Engine" for each in libraries]
