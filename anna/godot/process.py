"""A game's process: started under a supervisor, with its output in a log of bounded size."""

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

from anna.core.system import supervisor
from anna.core.system.processes import kill_supervised, start_supervised
from anna.godot.user_data import UserData

MAX_LOG_BYTES = 256 * 1024
_TAIL_BYTES = 16 * 1024
_SHOWN_LINES = 15
# Leak warnings at exit come from nodes that anna removed from the level, and explain no failure.
_LEAK = re.compile(r"^(?:ERROR|WARNING): .*(?:leaked|in use) .*at exit.*\n(?:\s+[aA]t: .*\n)?", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class GameProcess:
    """A game's process. Another thread calls `on_line` with each line of output until the log is full."""

    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        log: Path,
        on_line: Callable[[str], None],
        *,
        batch: bool = False,
    ) -> None:
        self.log_is_full = False
        self._tail = b""
        self._log = log.open("wb", buffering=0)
        self.user_data = UserData()
        variables = {**os.environ, **self.user_data.variables, **env}
        self._supervisor = start_supervised(command, batch=batch, env=variables, stdout=PIPE)
        self._reader = threading.Thread(target=self._read, args=(on_line,), daemon=True)
        self._reader.start()

    @property
    def ended(self) -> bool:
        return not self._reader.is_alive()

    @property
    def succeeded(self) -> bool:
        """Whether the game exited by itself, with status 0."""
        return self.last_output().endswith(supervisor.epitaph(0))

    @property
    def was_killed(self) -> bool:
        """Whether the engine crashed, or a signal from outside killed it or its supervisor."""
        output = self.last_output()
        has_no_epitaph = self.ended and supervisor.EPITAPH not in output
        return has_no_epitaph or supervisor.KILLED in output.rpartition("\n")[2]

    def wait(self, seconds: float) -> bool:
        self._reader.join(seconds)
        return self.ended

    def last_output(self) -> str:
        return "\n".join(_LEAK.sub("", plain_text(self._tail)).splitlines()[-_SHOWN_LINES:])

    def stop(self, *, at_once: bool = False) -> None:
        """Stop the game, after a short grace period to exit, and wait until its log is complete."""
        assert self._supervisor.stdin
        if self._supervisor.returncode is not None:
            return
        self._supervisor.stdin.close()
        self._reader.join(0.05 if at_once else supervisor.GRACE_SECONDS + 1)
        kill_supervised(self._supervisor)
        self._reader.join(1)
        self.user_data.remove()

    def _read(self, on_line: Callable[[str], None]) -> None:
        output = self._supervisor.stdout
        assert output
        with output, self._log:
            room = MAX_LOG_BYTES
            while room > 0 and (line := output.readline(_TAIL_BYTES)):
                room -= len(line)
                self._tail = (self._tail + line)[-_TAIL_BYTES:]
                self._write(line)
                on_line(plain_text(line))
            if room <= 0:
                self.log_is_full = True
                while chunk := output.read(1024):
                    self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
                self._write(b"\n[the log was full; this is how the output ended]\n" + self._tail)

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # with a full disk the pipe must still be drained, or the game would block
            self._log.write(data)


def plain_text(output: bytes) -> str:
    return _COLOUR.sub("", output.decode(errors="replace")).rstrip()
