"""Checking that an export acts as the Python policy does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import numpy as np
from gymnasium import spaces

from anna.core.exports.export import TRIAL_EPISODE, ExportJob, ExportTrial
from anna.core.exports.forward_pass import FeedForwardPolicy
from anna.core.step import Observation, count_rows, map_arrays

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
    policy: str | None = None  # if the model has several

    @property
    def holds(self) -> bool:
        return self.same + self.ties == self.observations


def compare(check: ExportTrial, job: ExportJob, obs: Observation) -> Agreement:
    obs = obs if check.observations is None else check.observations
    count = count_rows(obs)
    network = job.learner.feed_forward()
    reference = network and FeedForwardPolicy(network, job.observation_space, job.action_space)
    play = partial(_played, obs, count, in_order=bool(network and network.memory))
    errors = []
    outputs = play(reference.advance) if reference else np.zeros(count)
    if reference and check.outputs is not None:
        is_open = reference.masked(outputs, obs) == outputs  # an export may give anything for the others
        got = (
            np.where(is_open, check.outputs, outputs)
            if check.outputs.shape == outputs.shape
            else check.outputs
        )
        errors.append(_errors(got, outputs))

    wanted = play(job.learner.policy(sample=False, seed=0).act)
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
        tied[differs] = reference.margins(map_arrays(itemgetter(differs), obs), outputs[differs]) < _TIE
    if isinstance(job.action_space, spaces.Box):
        errors.append(np.where(tied, 0, action_errors))
    return Agreement(
        target=check.target,
        policy=job.policy,
        observations=count,
        same=int((sound & ~differs).sum()),
        ties=int((sound & tied).sum()),
        largest_error=float(np.max(errors)) if errors else None,
        seconds_per_decision=check.seconds_per_decision,
    )


def _played(
    obs: Observation, count: int, act: Callable[[Observation, np.ndarray], np.ndarray], *, in_order: bool
) -> np.ndarray:
    """Give `act` all observations at once, or one after the other, as `ExportTrial` describes."""
    if not in_order:
        return act(obs, np.ones(count, bool))
    steps = ((map_arrays(itemgetter([at]), obs), np.array([at % TRIAL_EPISODE == 0])) for at in range(count))
    return np.concatenate([act(*step) for step in steps])


def _errors(got: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The largest error for each observation: relative for floats, and infinite if the shape is wrong."""
    wanted = wanted.reshape(len(wanted), -1)
    if np.size(got) != wanted.size:
        return np.full(len(wanted), np.inf)
    errors = np.abs(np.reshape(got, wanted.shape).astype(float) - wanted).max(1)
    return errors / np.maximum(1, np.abs(wanted).max(1)) if wanted.dtype.kind == "f" else errors
