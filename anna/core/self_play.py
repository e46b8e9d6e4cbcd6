"""The model as its scene sees it: what self-play and leagues are built from, with any algorithm."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from anna.core.learner import Policy


class PastSelf(Protocol):
    """A frozen copy of the model."""

    @property
    def steps(self) -> int:
        """How long it had trained."""

    def policy(self, *, sample: bool, seed: int) -> Policy: ...


class Selves(Protocol):
    """The model that plays a scene, as it is and as it was."""

    @property
    def steps(self) -> int:
        """Steps so far in the whole run."""

    @property
    def metrics(self) -> Mapping[str, float]:
        """What the learner last reported, while it trains."""

    @property
    def past(self) -> Sequence[PastSelf]:
        """Oldest first. They last from stage to stage, and checkpoints hold them."""

    def policy(self, *, sample: bool, seed: int) -> Policy:
        """The live model's."""

    def remember(self, most: int) -> None:
        """Freeze the model as it is now. Beyond `most`, the past is thinned evenly."""
