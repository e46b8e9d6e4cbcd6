"""The self-play pool: a model's current and past policies, which its scene may use as opponents."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from anna.core.errors import InputError
from anna.core.learner import Learner, Policy
from anna.training.runs.run import TrainingRun

FIRST_RATING = 1200.0


class Snapshot:
    """A frozen copy of the model. It holds only weights until its policy is first needed."""

    def __init__(
        self,
        steps: int,
        weights: Mapping[str, Any],
        blank: Callable[[], Learner],
        rating: float | None = None,
    ) -> None:
        self.steps = steps
        self.rating = rating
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
        self.rating: float | None = None  # the live model's Elo rating, in a scene that rates it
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
        self.past.append(Snapshot(self.steps, deepcopy(self._live().weights()), self._blank, self.rating))
        while len(self.past) > most:
            ages = [0, *(snapshot.steps for snapshot in self.past)]
            # Drop the snapshot whose removal leaves the smallest gap. The newest always stays, and so does
            # the first if it anchors the ratings.
            spare = range(self.rating is not None, len(self.past) - 1)
            del self.past[min(spare, key=lambda i: ages[i + 2] - ages[i], default=0)]

    def at_difficulty(self, share: float) -> Snapshot | None:
        """The snapshot whose rating is nearest to `share` of the way from the lowest to the model's own.

        None stands for the model itself.
        """
        if self.rating is None:
            raise InputError(
                "The model has no rated snapshots of its past selves.",
                "Only self-play between Godot agents that declare teams leaves them.",
            )
        ratings: dict[Snapshot | None, float] = {None: self.rating}
        ratings |= {each: each.rating for each in self.past if each.rating is not None}
        lowest = min(ratings.values())
        return min(ratings, key=lambda each: abs(lowest + share * (ratings[None] - lowest) - ratings[each]))

    def state(self) -> dict[str, Any]:
        """The keys that the pool adds to a model file's state."""
        past = [{"steps": each.steps, "weights": each.weights, "rating": each.rating} for each in self.past]
        return {"selves": past, "rating": self.rating} if past else {}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.rating = state.get("rating")
        self.past = [
            Snapshot(each["steps"], each["weights"], self._blank, each.get("rating"))
            for each in state.get("selves", ())
        ]
