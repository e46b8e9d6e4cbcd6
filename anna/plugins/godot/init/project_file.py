"""Adding the addon's autoload or the dock to `project.godot`, and leaving every other byte as it is."""

import re
from collections.abc import Callable
from functools import partial

from anna import InputError, atomic_write
from anna.godot.project import PROJECT_FILE, Project
from anna.godot.projects.addon_files import AUTOLOAD_NAME, AUTOLOAD_SCRIPT, has_autoload

# From the top of a section: any other lines, then the list of plugins.
_ENABLED = re.compile(
    rb'(?:(?!\[).*\n)*?enabled[ \t]*=[ \t]*(?:(?:PackedStringArray\(|\[)(?P<list>(?:"[^"]*"|[\s,])*))?'
)


def check_autoload_is_free(project: Project) -> None:
    if f"autoload/{AUTOLOAD_NAME}" in project.settings and not has_autoload(project):
        raise InputError(
            f"{project.root / PROJECT_FILE} has another autoload called {AUTOLOAD_NAME}.",
            "Rename it, and run `anna init` again.",
        )


def add_autoload(project: Project) -> bool:
    """Add the addon's autoload to project.godot, and return whether the file changed."""
    return not has_autoload(project) and _edit(project, with_autoload)


def enable_plugin(project: Project, plugin: str) -> bool:
    """Enable the editor plugin whose plugin.cfg is at this res:// path. Return whether the file changed."""
    return _edit(project, partial(with_plugin, plugin=plugin))


def with_autoload(text: bytes) -> bytes:
    """Insert anna's autoload first, so that the game's own autoloads can ask whether anna is training."""
    return _with_line(text, "autoload", f'{AUTOLOAD_NAME}="*{AUTOLOAD_SCRIPT}"')


def with_plugin(text: bytes, plugin: str) -> bytes:
    entry, section = f'"{plugin}"', _section(text, "editor_plugins")
    found = section and _ENABLED.match(text, section.end())
    if not found:
        return _with_line(text, "editor_plugins", f"enabled=PackedStringArray({entry})")
    if found["list"] is None:
        raise InputError(
            f"anna cannot read the list of enabled plugins in {PROJECT_FILE}.",
            "Enable the plugin anna in the editor, under Project Settings and Plugins.",
        )
    if entry.encode() in found["list"]:
        return text
    added = entry + ", " * (b'"' in found["list"])
    return text[: found.start("list")] + added.encode() + text[found.start("list") :]


def _section(text: bytes, name: str) -> re.Match[bytes] | None:
    heading = rb"^(?:\xef\xbb\xbf)?\[%b\][ \t]*(?:\r?\n|\Z)(?:[ \t]*\r?\n)?" % name.encode()
    return re.search(heading, text, re.MULTILINE)


def _with_line(text: bytes, name: str, line: str) -> bytes:
    """Insert a line at the top of a section, which is added if it is missing."""
    newline, section = b"\r\n" if b"\r\n" in text else b"\n", _section(text, name)
    before, after = (text[: section.end()], text[section.end() :]) if section else (text, b"")
    if before and not before.endswith(b"\n"):
        before += newline
    heading = b"" if section else newline + f"[{name}]".encode() + 2 * newline
    return before + heading + line.encode() + newline + after


def _edit(project: Project, change: Callable[[bytes], bytes]) -> bool:
    path = (project.root / PROJECT_FILE).resolve()  # so that a symlink stays a symlink
    text, mode = path.read_bytes(), path.stat().st_mode
    if (edited := change(text)) == text:
        return False
    with atomic_write(path) as file:
        file.write(edited)
    path.chmod(mode)
    return True
