"""Times the phases of an update."""

from collections import defaultdict
from time import perf_counter

import torch


class Phases:
    """A stopwatch for the phases of a gradient update. When disabled, it costs almost nothing."""

    def __init__(self, enabled: bool = False) -> None:
        self.enabled = enabled
        self._seconds: dict[str, float] = defaultdict(float)
        self._rounds = 0
        self._mark = 0.0

    def start(self) -> None:
        if self.enabled:
            self._rounds += 1
            self._mark = perf_counter()

    def lap(self, phase: str) -> None:
        """Count the time since `start`, or since the last lap, towards a phase."""
        if self.enabled:
            if torch.cuda.is_initialized():
                torch.cuda.synchronize()
            now = perf_counter()
            self._seconds[phase] += now - self._mark
            self._mark = now

    def metrics(self) -> dict[str, float]:
        """Return each phase's mean milliseconds per update since the last call, and reset the totals."""
        means = {f"time/{name}_ms": 1000 * total / self._rounds for name, total in self._seconds.items()}
        self._seconds.clear()
        self._rounds = 0
        return means
