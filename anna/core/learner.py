"""The interface of a learner (a training algorithm), which runs its own loop and reports to a `Run`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    import numpy as np
    from gymnasium import Space

    from anna.core.demonstrations import Demonstrations
    from anna.core.exports.feed_forward import FeedForward
    from anna.core.scene import Scene
    from anna.core.step import Observation


class Policy(Protocol):
    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        """Return an action for each agent in `obs`. Reset recurrent state where `starts` is true."""


def needs_of(policy: Policy) -> Literal["nothing", "observation", "history"]:
    """Return what a policy's actions depend on: its `needs` attribute, or "history" if it has none.

    Unless it needs "history", a policy accepts any agents in any order, so a scene may omit dead agents.
    """
    return getattr(policy, "needs", "history")


class Run(Protocol):
    """An algorithm's view of the training run. The run counts episodes and times the scene by itself."""

    @property
    def steps(self) -> int:
        """Steps so far in the whole run, including the steps before a resume."""

    @property
    def total_steps(self) -> int:
        """The number of steps that the whole run is to train for."""

    @property
    def stage_steps(self) -> int:
        """The current curriculum stage's length in steps. Size rollouts so that it has several updates."""

    @property
    def progress(self) -> float:
        """The fraction of the whole run that is done, from 0 to 1. Use it for learning-rate schedules."""

    @property
    def remaining(self) -> int:
        """Steps left for this call of `learn`, which returns once this is 0. It may drop to 0 early."""

    @property
    def seed(self) -> int:
        """The seed to reset the scene with."""

    def tick(self, steps: int, metrics: Mapping[str, float] | None = None) -> None:
        """Report the steps taken since the last call, and let anna save, log and handle signals.

        Call it about once a second, when `state_dict` is consistent. It raises if the run is interrupted.
        """

    def timed(self, phase: Literal["inference", "learning"]) -> AbstractContextManager[None]:
        """Return a context manager that adds the time spent inside it to the total for `phase`."""


@dataclass(frozen=True, kw_only=True)
class LearnerContext:
    """The arguments for building a `Learner`. A model file stores them, so loading one needs no scene."""

    observation_space: Space
    action_space: Space
    state_space: Space | None = None
    teams: tuple[int, ...] = (0,)
    action_embeddings: np.ndarray | None = None  # if used, save them in `weights` under this name
    settings: Any = None  # an instance of the algorithm's own settings model
    seed: int = 0
    device: str = "cpu"  # "auto" only if there is an accelerator and the choice is the learner's
    cpu_threads: int = 1


class Learner(ABC):
    """A training algorithm. It is built from a `LearnerContext`; unsupported spaces raise `MisfitError`."""

    @abstractmethod
    def learn(self, scene: Scene, run: Run) -> None:
        """Reset the scene and train until `run.remaining` is 0. It may be called again, on any scene."""

    @abstractmethod
    def policy(self, *, sample: bool, seed: int) -> Policy:
        """Return a policy for playing, with fresh recurrent state. It samples if `sample`, or is greedy."""

    @abstractmethod
    def weights(self) -> dict[str, Any]:
        """Return the policy's weights, as tensors and values that `torch.load(weights_only=True)` reads."""

    @abstractmethod
    def load_weights(self, weights: Mapping[str, Any]) -> None: ...

    def state_dict(self) -> dict[str, Any]:
        """Return the other state for resuming, such as optimisers, in the types that `weights` allows."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """Restore what `state_dict` returned. It is called after `load_weights`."""

    def take_demonstrations(self, demonstrations: Demonstrations) -> None:
        """Keep the recordings of `--demos`. It is called before `learn`, if the spec has `imitates`."""
        raise NotImplementedError

    def check_room(self) -> None:  # noqa: B027
        """Raise `InputError` if `learn` would need more memory than is free. A dry run calls this."""

    def feed_forward(self) -> FeedForward | None:
        """The policy as plain arrays for exporters. None if it has layers that they do not know."""
        return None

    def extra_files(self) -> dict[str, bytes]:
        """Return extra files to store in the model's zip for other programs. anna never reads them."""
        return {}
