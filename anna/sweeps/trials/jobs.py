"""The contract between a sweep and whatever runs its trials. Jobs and events are plain data."""

from pathlib import Path
from typing import Any, Literal, Protocol, Self

from pydantic import BaseModel, Field

from anna.core.errors import InputError, as_anna_error

JOB_FILE = "job.json"
LOOKS_FILE = "looks.jsonl"
OUTCOME_FILE = "outcome.json"
LOG_FILE = "output.log"


class TrialJob(BaseModel, frozen=True):
    """Describes one training and its evaluation. It ignores anna.toml and ANNA_ environment variables."""

    version: Literal[1] = 1
    name: str  # unique within the sweep
    command: Literal["train", "curriculum"] = "train"
    settings: dict[str, Any]  # by dotted key; paths are absolute
    varied: dict[str, Any] = {}  # this trial's own settings, which override `settings`
    plugins: list[str] = []  # local files
    threads: int = Field(1, ge=1)
    metric: str = "score"
    looks: int = Field(0, ge=0, le=100)  # evaluations in mid-training, evenly spaced
    is_final: bool = False  # evaluated on episodes that are never used to pick a winner
    trust_model: bool = False


class Look(BaseModel, frozen=True):
    """An intermediate evaluation: the metric's value during training."""

    name: str
    number: int  # from 1
    value: float


class Outcome(BaseModel, frozen=True):
    """A job's last event. A "lost" job went down with its machine, and is started again."""

    version: Literal[1] = 1
    name: str
    status: Literal["done", "failed", "lost"]
    metrics: dict[str, float] = {}
    seconds: float = 0.0
    cause: str = ""
    mend: str = ""
    is_bad_input: bool = False

    @classmethod
    def failed(cls, name: str, error: Exception) -> Self:
        known, is_bad = as_anna_error(error), isinstance(error, InputError)
        hint = known.mend.partition("Continue with:")[0].strip()  # a trial is not resumed by hand
        return cls(name=name, status="failed", cause=known.cause, mend=hint, is_bad_input=is_bad)


Event = Look | Outcome


class Pool(Protocol):
    """Runs jobs. Only one thread may call a pool."""

    def free_slots(self) -> int:
        """How many more jobs could start now."""

    def start(self, job: TrialJob, folder: Path) -> None:
        """Start a job without waiting. The job's files must be in `folder` before its outcome is polled."""

    def poll(self, seconds: float) -> list[Event]:
        """The events since the last call, in order for each job. It may wait `seconds` for an event."""

    def stop(self, name: str) -> None:
        """End a job, if it still runs, and free its slot. It has no further events."""

    def close(self) -> None:
        """End every job."""
