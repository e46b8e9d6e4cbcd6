"""Checking that an export acts as the Python policy does."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from gymnasium import spaces

from anna.core.exports.export import ExportTrial
from anna.core.exports.forward_pass import FeedForwardPolicy
from anna.core.scene import Observation, map_arrays
from anna.training.models.model import Model

_TOLERANCE = 1e-4  # float32 sums vary with the order of addition
_TIE = 1e-5


@dataclass(frozen=True, kw_only=True)
class Agreement:
    target: str
    observations: int
    same: int
    ties: int  # observations where the actions differ, but the policy's best two were almost tied
    largest_error: float | None  # the largest relative error in outputs or continuous actions
    seconds_per_decision: float | None

    @property
    def holds(self) -> bool:
        return self.same + self.ties == self.observations


def compare(check: ExportTrial, model: Model, obs: Observation) -> Agreement:
    obs = obs if check.observations is None else check.observations
    count = len(next(iter(obs.values())) if isinstance(obs, dict) else obs)
    network = model.learner.feed_forward()
    reference = network and FeedForwardPolicy(network, model.observation_space, model.action_space)
    errors = []
    if reference and check.outputs is not None:
        errors.append(_errors(check.outputs, reference.outputs(obs)))

    wanted = model.learner.policy(sample=False, seed=0).act(obs, np.ones(count, bool))
    if check.actions is not None:
        got = check.actions
    else:
        assert reference and check.outputs is not None, "a check gives actions, or a FeedForward's outputs"
        got = reference.decide(check.outputs, obs)
    action_errors = _errors(got, wanted)
    differs = ~(action_errors <= _TOLERANCE)
    sound = np.all([each <= _TOLERANCE for each in errors], axis=0) & np.ones(count, bool)
    tied = np.zeros(count, bool)
    if reference and differs.any():
        tied[differs] = reference.margins(map_arrays(itemgetter(differs), obs)) < _TIE
    if isinstance(model.action_space, spaces.Box):
        errors.append(np.where(tied, 0, action_errors))
    return Agreement(
        target=check.target,
        observations=count,
        same=int((sound & ~differs).sum()),
        ties=int((sound & tied).sum()),
        largest_error=float(np.max(errors)) if errors else None,
        seconds_per_decision=check.seconds_per_decision,
    )


def _errors(got: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The largest error for each observation: relative for floats, and infinite if the shape is wrong."""
    wanted = wanted.reshape(len(wanted), -1)
    if np.size(got) != wanted.size:
        return np.full(len(wanted), np.inf)
    errors = np.abs(np.reshape(got, wanted.shape).astype(float) - wanted).max(1)
    return errors / np.maximum(1, np.abs(wanted).max(1)) if wanted.dtype.kind == "f" else errors
