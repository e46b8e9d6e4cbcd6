"""Following an evaluation while it plays: for a progress bar, and for a result if it is interrupted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from anna.core.scene import Episodes
from anna.core.system.notices import report_progress


@dataclass
class Tracker:
    task: str
    total: int | None
    whole: list[Episodes] = field(default_factory=list)  # batches in which every episode has ended
    early: Sequence[Episodes] = ()  # what has ended in the batch that is playing: its shorter episodes

    @property
    def ended(self) -> int:
        return sum(len(part.returns) for part in (*self.whole, *self.early))


_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


@contextmanager
def tracking(task: str, episodes: int | None) -> Iterator[Tracker]:
    """Report the episodes that are played within the block, however deep in a scene, as one task."""
    earlier = _tracker.set(tracker := Tracker(task, episodes))
    try:
        note_episodes(())
        yield tracker
    finally:
        _tracker.reset(earlier)
    if tracker.total is None or tracker.ended < tracker.total:
        done = tracker.total or tracker.ended
        report_progress(task, done, done, "episodes")


def note_episodes(ended: Sequence[Episodes], *, whole: bool = False) -> None:
    """Tell anna which episodes of the batch in play have ended. With `whole`, the batch is over."""
    if tracker := _tracker.get():
        tracker.whole, tracker.early = ([*tracker.whole, *ended], ()) if whole else (tracker.whole, ended)
        report_progress(tracker.task, tracker.ended, tracker.total, "episodes")
