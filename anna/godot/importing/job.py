"""Running a command that ends by itself, such as an import or a build, with a time limit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from anna.core.system.scratch import ScratchFolder
from anna.core.system.shell import shell_line
from anna.godot.process import GameProcess, plain_text

_DONE = "[anna] done"  # anna's scripts print this, since the engine may crash on its way out
_STARTED = "[anna] started"


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    output: str
    failure: str  # what went wrong, as the rest of a sentence; empty if nothing did
    stalled_at_start: bool = False

    @property
    def transcript(self) -> str:
        return f"$ {shell_line(self.command)}\n{self.output}\n"


def run_job(
    command: Sequence[str], env: Mapping[str, str], seconds: float, *, to_start: float = math.inf
) -> Job:
    """Run a command. It is given only `to_start` seconds, unless it says by then that it has started."""
    lines: set[str] = set()
    first_wait = min(seconds, to_start)
    with ScratchFolder("job") as folder:
        log = folder / "output.log"
        process = GameProcess(command, env, log, lines.add)
        try:
            stalled = not process.wait(first_wait) and to_start <= seconds and _STARTED not in lines
            in_time = not stalled and process.wait(seconds - first_wait)
        finally:
            process.stop()
        output = plain_text(log.read_bytes())
    if stalled:
        return Job(command, output, f"did not start within {to_start:g} s", stalled_at_start=True)
    if not in_time:
        return Job(command, output, f"did not finish within {seconds:g} s")
    return Job(command, output, "" if process.succeeded or _DONE in output else "failed")
