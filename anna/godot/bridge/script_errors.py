"""The errors of scripts in a game's output, with where they happened."""

import re
import threading
from dataclasses import dataclass

_MARK = "[anna] mark"
_MARK_SECONDS = 2  # the longest wait for _MARK, since a project may have switched its output off
_ERROR = re.compile(r"SCRIPT ERROR: (?:([a-z_]\w*): )?(.*)")  # Godot 3.2 names the function here
_PLACE = re.compile(r"\s*[aA]t: (?:(\S+) \()?(.*?:\d+)")


@dataclass(frozen=True)
class ScriptError:
    message: str
    function: str = ""
    place: str = ""  # a path and a line

    @property
    def file(self) -> str:
        return self.place.rpartition(":")[0]


class ScriptErrors:
    """Collects script errors. The thread that reads the game's output calls `read` with each line."""

    def __init__(self) -> None:
        self.all: list[ScriptError] = []  # in order, and as many as the game's log holds
        self._opened: re.Match[str] | None = None
        self._marks = threading.Semaphore(0)

    @property
    def first(self) -> ScriptError | None:
        return self.all[0] if self.all else None

    def read(self, line: str) -> None:
        if self._opened:
            function, message = self._opened.groups("")
            place = _PLACE.match(line)
            function = (place and place[1]) or function
            self.all.append(
                ScriptError(message, function if function.isidentifier() else "", place[2] if place else "")
            )
        self._opened = _ERROR.match(line)
        if line == _MARK:
            self._marks.release()

    def wait_for_mark(self) -> bool:
        """Wait until the game's output has been read up to the next "[anna] mark". False if none came."""
        return self._marks.acquire(timeout=_MARK_SECONDS)
