"""A model's present and past, as it lends them to the scene that it plays."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from anna.core.learner import Learner, Policy
from anna.training.runs.run import TrainingRun


class Snapshot:
    """Only the weights are kept until it is asked to play."""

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


class ModelSelves:
    """`live` gives the model's learner, and `blank` another of the same shape."""

    def __init__(self, live: Callable[[], Learner], blank: Callable[[], Learner]) -> None:
        self.past: list[Snapshot] = []
        self.run: TrainingRun | None = None  # the latest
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
            # The one whose going leaves the smallest gap, which is never the newest.
            del self.past[min(range(len(self.past) - 1), key=lambda i: ages[i + 2] - ages[i], default=0)]

    def state(self) -> list[dict[str, Any]]:
        return [{"steps": snapshot.steps, "weights": snapshot.weights} for snapshot in self.past]

    def load_state(self, state: Sequence[Mapping[str, Any]]) -> None:
        self.past = [Snapshot(each["steps"], each["weights"], self._blank) for each in state]
