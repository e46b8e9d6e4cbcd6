"""What a game's output says about its level: errors while loading, script errors and notices."""

import logging
import re
import threading
from pathlib import Path

from anna.core.errors import InputError
from anna.godot.bridge.launch import Launch
from anna.godot.importing.import_state import unimported, unregistered_classes
from anna.godot.importing.resources import UNBUILT_SCRIPT
from anna.godot.project import OPTIONAL_CSHARP
from anna.godot.projects.dependencies import dependencies

logger = logging.getLogger(__name__)

_LOADED = "[anna] loaded"
_NOTICE = "[anna] notice: "
_CSHARP_ERROR = rf"(?!.*{OPTIONAL_CSHARP}).*(?:{UNBUILT_SCRIPT}|No loader found for resource: .*\.cs\b)"
_LOAD_ERROR = re.compile(
    rf"(?:SCRIPT )?ERROR: (?:.*(?:Parse Error|Compile Error|Failed to load script)|{_CSHARP_ERROR})"
)
_PLACE = re.compile(r"res://.*:\d+")
_MARK_SECONDS = 2  # the longest wait for _LOADED, since a project may have switched its output off
_SHOWN_LINES = 12

_warned: set[tuple[Path, str]] = set()  # processes that run one level print the same warnings
_warned_lock = threading.Lock()


class OutputWatcher:
    def __init__(self, launch: Launch, log: Path, *, warns: bool = True) -> None:
        self._warns = warns
        self._launch = launch
        self._log = log
        self._loaded = threading.Event()
        self._load_errors: list[str] = []
        self._first_script_error = self._place = ""

    def read(self, line: str) -> None:
        loading = not self._loaded.is_set()
        if line == _LOADED:
            self._loaded.set()
        elif line.startswith(_NOTICE):
            self._warn_once(line, f"{self._launch.scene} {line.removeprefix(_NOTICE)}")
        elif loading and (self._load_errors or _LOAD_ERROR.match(line)):
            self._load_errors.append(line)
        elif line.startswith("SCRIPT ERROR") and not self._first_script_error:
            self._first_script_error = line.removeprefix("SCRIPT ERROR: ")
            return  # the next line says where
        elif self._first_script_error and not self._place:
            self._place = place[0] if (place := _PLACE.search(line)) else self._launch.scene
        if self._warns and self._first_script_error and self._loaded.is_set() and not self._load_errors:
            self._warn_once(
                "script error",
                f"A script of {self._launch.scene} failed at {self._place}, and the game goes on: "
                f"{self._first_script_error} (see {self._log}). It may need a node that anna removed.",
            )

    def load_errors(self) -> str:
        """Wait for the level to load, and return the output from the first fatal error on, or ""."""
        self._loaded.wait(_MARK_SECONDS)
        return "\n".join(self._load_errors[:_SHOWN_LINES])

    def _warn_once(self, topic: str, warning: str) -> None:
        key = (self._launch.project.file(self._launch.scene), topic)
        with _warned_lock:
            if key not in _warned:
                _warned.add(key)
                logger.warning("%s", warning)


def load_failure(launch: Launch, reason: str, output: str) -> InputError:
    hint = "Fix the errors that the engine reports above."
    files = dependencies(launch.project, launch.scene)
    waiting = unimported(launch.project, files) or unregistered_classes(launch.project, files)
    if waiting or "No loader found" in output:  # only the engine knows what a binary scene needs
        hint += " If it misses a class or an asset, open the project in the editor, or run `anna preimport`."
    if re.search(_CSHARP_ERROR, output):
        hint += " A C# script needs the .NET build of Godot, and a built class that is named as its file."
    return InputError(f"The level {launch.scene} {reason}.", hint, output=output)
