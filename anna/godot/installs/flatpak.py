"""Starting a Flatpak so that it keeps to anna's folders.

`flatpak run` replaces XDG_DATA_HOME, even one given with --env, and hides the temporary folder.
"""

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from anna.godot.executables import printed_for

DATA_VARIABLE = "ANNA_USER_DATA"  # becomes XDG_DATA_HOME inside the sandbox

_LAUNCHER_BYTES = 4096
# A script that does nothing but `flatpak run OPTIONS APP "$@"`, as those that Flatpak exports.
_LAUNCHER = re.compile(
    r"(?:[ \t]*(?:#.*)?\n)+(?:exec )?((?:/[\w./-]+/)?flatpak) run ((?:--?[\w=.:/-]+ )*)([\w.-]+) \"\$@\"\s*"
)
_COMMAND = re.compile(r"^command=(.+)$", re.MULTILINE)


def user_installation() -> Path:
    """The folder of the Flatpaks that were installed with --user."""
    data_home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(os.environ.get("FLATPAK_USER_DIR") or data_home / "flatpak")


def flatpak_command(launcher: Path) -> list[str] | None:
    """The command to use in place of a Flatpak's launcher script. None for any other program."""
    try:
        with launcher.open("rb") as file:
            found = _LAUNCHER.fullmatch(file.read(_LAUNCHER_BYTES).decode())
    except (OSError, UnicodeDecodeError):
        return None
    if not found or not (flatpak := shutil.which(found[1])):
        return None
    options, app = found[2].split(), found[3]
    branch = [each.removeprefix("--branch=") for each in options if each.startswith("--branch=")]
    command = _COMMAND.search(printed_for(Path(flatpak), "info", "--show-metadata", app, *branch))
    if not command:
        return None
    script = f'XDG_DATA_HOME="${{{DATA_VARIABLE}:-$XDG_DATA_HOME}}" exec {shlex.quote(command[1])} "$@"'
    shared = f"--filesystem={tempfile.gettempdir()}"
    return [flatpak, "run", *options, shared, "--command=sh", app, "-c", script, "sh"]
