"""`--progress json`: everything that a command writes to stderr, as one JSON object a line."""

import io
import json
import math
import threading
from contextlib import suppress
from itertools import pairwise
from typing import Any, TextIO

EVENTS_VERSION = 1


def asks_for_events(args: list[str]) -> bool:
    """Read the flag before the command line is parsed, so that a mistake in the rest is an event too."""
    return "--progress=json" in args or ("--progress", "json") in pairwise(args)


class EventStream(io.TextIOBase):
    """Stands in for `sys.stderr`. Each line of plain text that is written to it becomes an `output` event."""

    encoding = "utf-8"

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._unfinished = ""
        self._lock = threading.RLock()

    def emit(self, event: str, **fields: Any) -> None:
        line = to_json({"version": EVENTS_VERSION, "event": event, **fields})
        with self._lock, suppress(OSError):  # a reader that has gone must not stop a model being saved
            self._stream.write(f"{line}\n")
            self._stream.flush()

    def write(self, text: str) -> int:
        with self._lock:
            *lines, self._unfinished = (self._unfinished + text).split("\n")
            for line in lines:
                self.emit("output", text=line)
        return len(text)

    def finish_line(self) -> None:
        if self._unfinished:
            self.write("\n")

    def fileno(self) -> int:
        return self._stream.fileno()


def to_json(value: Any) -> str:
    """Strict JSON on one line, in ASCII. NaN and infinity become null."""
    return json.dumps(_plain(value), default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
