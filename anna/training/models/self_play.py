"""The self-play pool: a model's current and past policies, which its scene may use as opponents."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from anna.core.learner import Learner, Policy
from anna.training.runs.run import TrainingRun


class Snapshot:
    """A frozen copy of the model. It holds only weights until its policy is first needed."""

    def __init__(self, steps: int, weights: Mapping[str, Any], blank: Callable[[], Learner]) -> None:
        self.steps = steps
        self.weights = weights
        self._blank = blank
        self._learner: Learner | None = None

    def policy(self, *, sample: bool, seed: int) -> Policy:
        if self._learner is None:
            self._learner = self._blank()
            self._learner.load_weights(self.weights)
        return self._learner.policy(sample=sample, seed=seed)


class SelfPlayPool:
    """Holds a model's past snapshots. `live` returns its current learner; `blank` builds a new learner."""

    def __init__(self, live: Callable[[], Learner], blank: Callable[[], Learner]) -> None:
        self.past: list[Snapshot] = []
        self.run: TrainingRun | None = None  # the current or most recent training run
        self._live = live
        self._blank = blank

    @property
    def steps(self) -> int:
        return self.run.steps if self.run else 0

    @property
    def metrics(self) -> Mapping[str, float]:
        return self.run.metrics if self.run else {}

    def policy(self, *, sample: bool, seed: int) -> Policy:
        return self._live().policy(sample=sample, seed=seed)

    def remember(self, most: int) -> None:
        self.past.append(Snapshot(self.steps, deepcopy(self._live().weights()), self._blank))
        while len(self.past) > most:
            ages = [0, *(snapshot.steps for snapshot in self.past)]
            # Drop the snapshot whose removal leaves the smallest gap. The newest always stays.
            del self.past[min(range(len(self.past) - 1), key=lambda i: ages[i + 2] - ages[i], default=0)]

    def state(self) -> list[dict[str, Any]]:
        return [{"steps": snapshot.steps, "weights": snapshot.weights} for snapshot in self.past]

    def load_state(self, state: Sequence[Mapping[str, Any]]) -> None:
        self.past = [Snapshot(each["steps"], each["weights"], self._blank) for each in state]
