"""The learner protocol: an algorithm owns its loop and reports to the run at safe points."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    import numpy as np
    from gymnasium import Space

    from anna.core.exports.feed_forward import FeedForward
    from anna.core.scene import Observation, Scene


class Policy(Protocol):
    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        """One action for each row. A policy with memory clears it for the rows where `starts` is true."""


def needs_of(policy: Policy) -> Literal["nothing", "observation", "history"]:
    """What a policy's actions depend on. A policy may state this in an attribute `needs`.

    Unless the policy needs "history", it accepts any rows in any order, so a scene may omit dead agents.
    """
    return getattr(policy, "needs", "history")


class Run(Protocol):
    """What a learner sees of the run. The run itself counts episodes and times the scene."""

    @property
    def steps(self) -> int:
        """Steps so far in the whole run, including the steps before a resume."""

    @property
    def total_steps(self) -> int:
        """The budget of the whole run."""

    @property
    def stage_steps(self) -> int:
        """The budget of the current stage. Size rollouts by this, so that it holds several updates."""

    @property
    def progress(self) -> float:
        """The share of the whole run that is done, from 0 to 1. Schedules follow this."""

    @property
    def remaining(self) -> int:
        """Steps left for this call of `learn`, which returns once this is 0. It may drop to 0 early."""

    @property
    def seed(self) -> int:
        """The seed to reset the scene with."""

    def tick(self, steps: int, metrics: Mapping[str, float] | None = None) -> None:
        """Report the steps taken since the last tick.

        Checkpoints, logs and signals happen here, so call it every second or so, at points where
        `state_dict` is whole. It raises when the run is interrupted.
        """

    def timed(self, phase: Literal["inference", "learning"]) -> AbstractContextManager[None]:
        """Count the time inside the block towards a phase."""


@dataclass(frozen=True, kw_only=True)
class LearnerContext:
    """What a learner is built from. A model file holds all of it, so no scene is needed to load one."""

    observation_space: Space
    action_space: Space
    state_space: Space | None = None
    teams: tuple[int, ...] = (0,)
    action_embeddings: np.ndarray | None = None  # a learner that uses these saves them in `weights`, by name
    settings: Any = None  # an instance of the algorithm's own settings model
    seed: int = 0
    device: str = "cpu"  # "auto" only if there is an accelerator and the choice is the learner's
    cpu_threads: int = 1


class Learner(ABC):
    """An algorithm. Its constructor takes a `LearnerContext`, and raises `MisfitError` on unfit spaces."""

    @abstractmethod
    def learn(self, scene: Scene, run: Run) -> None:
        """Reset the scene and train while `run.remaining`. It may be called again, with another scene."""

    @abstractmethod
    def policy(self, *, sample: bool, seed: int) -> Policy:
        """A policy with fresh memory that acts greedily or by sampling, and never learns."""

    @abstractmethod
    def weights(self) -> dict[str, Any]:
        """What a policy needs: tensors and plain values, as `torch.load(weights_only=True)` reads."""

    @abstractmethod
    def load_weights(self, weights: Mapping[str, Any]) -> None: ...

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs beyond the weights, such as optimisers, in the same kinds of value."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """Called after `load_weights`."""

    def check_room(self) -> None:  # noqa: B027
        """For a dry run: raise the `InputError` that `learn` would for a lack of memory."""

    def feed_forward(self) -> FeedForward | None:
        """The policy as plain arrays for exporters. None if it has memory or unsupported layers."""
        return None

    def extra_files(self) -> dict[str, bytes]:
        """Further members of the model's zip, for other programs. anna never reads them."""
        return {}
