"""The self-play pool: a scene's access to the model's current and past policies, for any algorithm."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from anna.core.learner import Policy


class PastSelf(Protocol):
    """A frozen copy of the model."""

    @property
    def steps(self) -> int:
        """The number of steps that the model had trained for."""

    def policy(self, *, sample: bool, seed: int) -> Policy: ...


class Selves(Protocol):
    """The self-play pool: the model that plays a scene, and frozen copies of it from earlier steps."""

    @property
    def steps(self) -> int:
        """Steps so far in the whole run."""

    @property
    def metrics(self) -> Mapping[str, float]:
        """The metrics that the learner last reported, during training."""

    @property
    def past(self) -> Sequence[PastSelf]:
        """The model's frozen copies, oldest first. They persist across stages and in checkpoints."""

    def policy(self, *, sample: bool, seed: int) -> Policy:
        """Return a policy that plays with the model's latest weights."""

    def remember(self, most: int) -> None:
        """Add a frozen copy of the model. Keep at most `most` copies, spread evenly over training."""
