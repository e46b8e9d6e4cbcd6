"""How a run's steps are shared among rounds, and how far a round has come."""

from dataclasses import dataclass
from typing import Self

import anna

_FEWEST_LABELS = 256
_FIRST_SHARE, _LARGEST_SHARE = 1 / 40, 1 / 4  # of a stage


@dataclass
class Round:
    """A round's progress. A label is a step: half counts when it is made, and half when it is trained on."""

    size: int
    updates: int
    labelled: int = 0
    updated: int = 0
    counted: int = 0

    @classmethod
    def next_of(cls, run: anna.Run, updates_per_label: float, unlearned: int) -> Self:
        """Plan the next round. Rounds start small and double, since an early student's games teach little."""
        size = min(max(run.steps, run.stage_steps * _FIRST_SHARE), run.stage_steps * _LARGEST_SHARE)
        size = max(int(size), _FEWEST_LABELS)
        if run.remaining < 1.5 * size:
            size = run.remaining
        return cls(size, max(1, round((size + unlearned) * updates_per_label)))

    def count(self, *, finished: bool = False) -> int:
        """Return the steps since the last call. The final step waits for the gate, so that the gate runs."""
        done = (self.labelled / self.size + self.updated / self.updates) / 2
        earlier, self.counted = self.counted, self.size if finished else int((self.size - 1) * done)
        return self.counted - earlier
