"""Libraries and plugins tell the user things through `logging`, under the name "anna"."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

ONCE = {"once": True}
"""Pass this as `extra` in a logging call to show a warning only once per command, like info messages."""

PROGRESS_LOG = logging.getLogger("anna.progress")


class TaskProgress(NamedTuple):
    task: str
    done: float
    total: float | None
    unit: str
    figures: Mapping[str, float | str]

    @property
    def is_complete(self) -> bool:
        return self.total is not None and self.done >= self.total


def report_progress(task: str, done: float, total: float | None, unit: str, **figures: float | str) -> None:
    """Tell the user how far a long job is, as in `report_progress("eval", 30, 200, "episodes", wins=12)`.

    Call it as often as you like, from any thread. A task ends when `done` reaches `total`, so a task that
    ends early, or whose total was unknown (None), reports `done` as its total.
    """
    progress = TaskProgress(task, done, total, unit, figures)
    PROGRESS_LOG.debug("%s: %s of %s %s", task, done, total, unit, extra={"progress": progress})
