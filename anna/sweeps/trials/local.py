"""Runs trials as local child processes, which stop when the sweep does, even if it is killed."""

import re
import sys
import time
from pathlib import Path

from pydantic import ValidationError

from anna.core.system.files import write_json
from anna.core.system.processes import kill_supervised, start_supervised
from anna.sweeps.trials import jobs
from anna.sweeps.trials.jobs import Event, Look, Outcome, TrialJob

_POLL_SECONDS = 0.05
_EXIT_LINE = re.compile(r"\[the game (.*)\]")


def read_outcome(folder: Path) -> Outcome | None:
    try:
        return Outcome.model_validate_json((folder / jobs.OUTCOME_FILE).read_bytes())
    except (OSError, ValidationError):
        return None


class TrialProcess:
    def __init__(self, job: TrialJob, folder: Path, cwd: Path | None = None) -> None:
        self._name, self._folder = job.name, folder.absolute()
        self._looks_given = 0
        write_json(folder / jobs.JOB_FILE, job.model_dump())
        trial = [sys.executable, "-P", "-m", "anna.sweeps.trials.trial", str(self._folder)]
        with (folder / jobs.LOG_FILE).open("wb") as log:
            self._supervisor = start_supervised(trial, cwd=cwd, stdout=log)

    def poll(self) -> list[Event]:
        """Return the new events without waiting. After an `Outcome`, call only `stop`."""
        has_ended = self._supervisor.poll() is not None
        looks = self._read(jobs.LOOKS_FILE).split("\n")[self._looks_given : -1]
        self._looks_given += len(looks)
        events: list[Event] = [Look.model_validate_json(line) for line in looks]
        return [*events, read_outcome(self._folder) or self._crash()] if has_ended else events

    def stop(self) -> None:
        kill_supervised(self._supervisor)

    def _crash(self) -> Outcome:
        ending = (_EXIT_LINE.findall(self._read(jobs.LOG_FILE)) or ["was killed"])[-1]
        hint = "If memory ran out, lower --parallel." if "killed" in ending else ""
        return Outcome(name=self._name, status="failed", cause=f"Its process {ending}.", mend=hint)

    def _read(self, name: str) -> str:
        try:
            return (self._folder / name).read_text("utf-8", errors="replace")
        except FileNotFoundError:
            return ""


class LocalPool:
    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._running: dict[str, TrialProcess] = {}

    def free_slots(self) -> int:
        return self._slots - len(self._running)

    def start(self, job: TrialJob, folder: Path) -> None:
        self._running[job.name] = TrialProcess(job, folder)

    def poll(self, seconds: float) -> list[Event]:
        events = [event for process in self._running.values() for event in process.poll()]
        for event in events:
            if isinstance(event, Outcome):
                self.stop(event.name)
        if not events:
            time.sleep(min(seconds, _POLL_SECONDS))
        return events

    def stop(self, name: str) -> None:
        if process := self._running.pop(name, None):
            process.stop()

    def close(self) -> None:
        for name in list(self._running):
            self.stop(name)
