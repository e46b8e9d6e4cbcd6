"""A temporary `user://` for a Godot process, so that a game that saves leaves the developer's saves alone."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from anna.core.system.scratch import ScratchFolder
from anna.godot.installs import flatpak

_IS_MACOS = sys.platform == "darwin"
_IN_A_MACS_HOME = Path("Library", "Application Support")


class UserData:
    """Godot makes a project's `user://` somewhere in `folder`, if its environment holds `variables`."""

    def __init__(self) -> None:
        self._scratch = ScratchFolder("user")
        home = self._scratch.path
        self.folder = home / _IN_A_MACS_HOME if _IS_MACOS else home
        self.variables = dict.fromkeys(("XDG_DATA_HOME", "APPDATA", flatpak.DATA_VARIABLE), str(self.folder))
        # Flatpak would otherwise look for the user's own Godot or Blender in the new XDG_DATA_HOME.
        self.variables["FLATPAK_USER_DIR"] = str(flatpak.user_installation())
        if _IS_MACOS:  # where Godot 4 goes by HOME alone
            self.folder.mkdir(parents=True)
            _link_the_rest_of_home(home)
            self.variables["HOME"] = str(home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    @property
    def is_used(self) -> bool:
        """Whether Godot has made its `user://` here, which it does before it runs any script."""
        return any(self.folder.iterdir())

    def remove(self) -> None:
        self._scratch.remove()


def _link_the_rest_of_home(home: Path) -> None:
    """Link all but the folder of saves into `home`, since a launcher script or .NET may need any of it."""
    for folder in _IN_A_MACS_HOME.parents:
        for entry in (Path.home() / folder).glob("*"):
            with suppress(FileExistsError):
                (home / folder / entry.name).symlink_to(entry)
