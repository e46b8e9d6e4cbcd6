from pathlib import Path

import pytest

from anna.sweeps.trials.jobs import LOOKS_FILE, Look, Outcome
from anna.sweeps.trials.trial import run_job

DIAL = Path(__file__).with_name("dial.py")


class InlinePool:
    """Runs real jobs in this process, which saves seconds each, and gives one event at a time."""

    def __init__(self):
        self.jobs, self.events = [], []
        self.fault = lambda job: None  # may raise, or return an outcome

    def free_slots(self):
        return int(not self.events)

    def start(self, job, folder):
        self.jobs.append(job)
        if outcome := self.fault(job):
            self.events = [outcome]
            return
        folder.mkdir(parents=True)
        (folder / LOOKS_FILE).touch()
        outcome = run_job(job, folder)
        self.events = [
            *map(Look.model_validate_json, (folder / LOOKS_FILE).read_text().splitlines()),
            outcome,
        ]

    def poll(self, seconds):
        return [self.events.pop(0)] if self.events else []

    def stop(self, name):
        self.events = []

    def close(self):
        self.events = []

    def lose(self, job):
        return Outcome(name=job.name, status="lost", cause="Its machine went down.")

    @property
    def names(self):
        return [job.name for job in self.jobs]


@pytest.fixture
def dial(cli, monkeypatch):
    """`cli` with the plugin of dial.py."""
    monkeypatch.setenv("ANNA_PLUGINS", str(DIAL))
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    return cli


@pytest.fixture
def pool(monkeypatch):
    pool = InlinePool()
    monkeypatch.setattr("anna.sweeps.sweep.LocalPool", lambda slots: pool)
    return pool
