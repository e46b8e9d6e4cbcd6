"""Adding the addon's autoload to `project.godot`, and leaving every other byte as it is."""

import re

from anna import InputError, atomic_write
from anna.godot.project import PROJECT_FILE, Project
from anna.godot.projects.addon_files import AUTOLOAD_NAME, AUTOLOAD_SCRIPT, has_autoload

_SECTION = re.compile(rb"^(?:\xef\xbb\xbf)?\[autoload\][ \t]*(?:\r?\n|\Z)(?:[ \t]*\r?\n)?", re.MULTILINE)


def check_autoload_is_free(project: Project) -> None:
    if f"autoload/{AUTOLOAD_NAME}" in project.settings and not has_autoload(project):
        raise InputError(
            f"{project.root / PROJECT_FILE} has another autoload called {AUTOLOAD_NAME}.",
            "Rename it, and run `anna init` again.",
        )


def add_autoload(project: Project) -> bool:
    """Add the addon's autoload to project.godot, and return whether the file changed."""
    if has_autoload(project):
        return False
    path = (project.root / PROJECT_FILE).resolve()  # so that a symlink stays a symlink
    edited, mode = with_autoload(path.read_bytes()), path.stat().st_mode
    with atomic_write(path) as file:
        file.write(edited)
    path.chmod(mode)
    return True


def with_autoload(text: bytes) -> bytes:
    """Insert anna's autoload first, so that the game's own autoloads can ask whether anna is training."""
    newline = b"\r\n" if b"\r\n" in text else b"\n"
    line = f'{AUTOLOAD_NAME}="*{AUTOLOAD_SCRIPT}"'.encode() + newline
    section = _SECTION.search(text)
    before, after = (text[: section.end()], text[section.end() :]) if section else (text, b"")
    if before and not before.endswith(b"\n"):
        before += newline
    return before + (b"" if section else newline + b"[autoload]" + 2 * newline) + line + after
