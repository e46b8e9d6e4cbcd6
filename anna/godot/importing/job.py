"""Running a command that ends by itself, such as an import or a build, with a time limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from anna.core.system.scratch import ScratchFolder
from anna.core.system.shell import shell_line
from anna.godot.process import GameProcess, plain_text

_DONE = "[anna] done"  # anna's scripts print this, since the engine may crash on its way out


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    output: str
    failure: str  # what went wrong, as the rest of a sentence; empty if nothing did

    @property
    def transcript(self) -> str:
        return f"$ {shell_line(self.command)}\n{self.output}\n"


def run_job(command: Sequence[str], env: Mapping[str, str], seconds: float) -> Job:
    with ScratchFolder("job") as folder:
        log = folder / "output.log"
        process = GameProcess(command, env, log, lambda _line: None)
        try:
            in_time = process.wait(seconds)
        finally:
            process.stop()
        output = plain_text(log.read_bytes())
    if not in_time:
        return Job(command, output, f"did not finish within {seconds:g} s")
    return Job(command, output, "" if process.succeeded or _DONE in output else "failed")
