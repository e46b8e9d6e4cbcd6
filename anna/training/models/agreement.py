"""Checking that an export acts as the Python policy does, and collecting observations to check it on."""

import logging
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np
from gymnasium import Space, spaces

from anna.core.config import Request
from anna.core.errors import InputError, RunError
from anna.core.exports.export import ExportTrial
from anna.core.exports.forward_pass import FeedForwardPolicy
from anna.core.scene import Observation, map_arrays
from anna.core.seeds import Stream, stream_seed
from anna.training.evaluation.evaluate import configure_for, playing
from anna.training.models.model import Model
from anna.training.models.model_file import ModelFile

log = logging.getLogger(__name__)

OBSERVATIONS = 1000
_FEWEST = 20
_MOST_NUMBERS = 500_000  # a cap on the values in all observations together, so fewer images are used
_GAMES = 20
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


def observations_for(file: ModelFile, request: Request, model: Model) -> tuple[Observation, str | None]:
    """Play the model and return (observations, scene name). With no usable scene, return (random, None)."""
    space = model.observation_space
    count = int(np.clip(_MOST_NUMBERS // spaces.flatdim(space), _FEWEST, OBSERVATIONS))
    if not (file.manifest.scene or request.source_of("scene") == "flag"):
        log.warning("%s names no scene, so the export is tried on random observations.", file.path)
        return random_observations(space, count), None
    try:
        return _recorded(file, request, count)
    except (InputError, RunError) as error:
        if request.source_of("scene") == "flag":
            raise
        log.warning("The export is tried on random observations, as its scene did not open. %s", error.cause)
        return random_observations(space, count), None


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


def _recorded(file: ModelFile, request: Request, count: int) -> tuple[Observation, str]:
    config = configure_for(file, replace(request, forced={"render": False}))
    log.info("Recording %s observations on %s.", f"{count:,}", config.scene.name)
    seen, rows = [], 0
    with playing(config, file, min(_GAMES, count // _FEWEST)) as (scene, policy):
        step = scene.reset(stream_seed(config.run.seed, Stream.EVALUATE))
        starts = np.ones(scene.rows, bool)
        while rows < count:
            alive = step.living
            seen.append(map_arrays(itemgetter(alive), step.obs))
            rows += int(alive.sum())
            step = scene.step(policy.act(step.obs, starts))
            starts = np.repeat(step.ended, len(scene.teams))
    return map_arrays(lambda *arrays: np.concatenate(arrays)[:count], *seen), config.scene.name


def random_observations(space: Space, count: int) -> Observation:
    if isinstance(space, spaces.Dict):
        return {key: random_observations(each, count) for key, each in space.items()}
    if isinstance(space, spaces.Box) and space.dtype is not None and space.dtype.kind == "f":
        # Bounds are often the whole float range, so they are no guide to typical values.
        values = np.random.default_rng(0).normal(scale=0.5, size=(count, *space.shape))
        return values.clip(space.low, space.high).astype(space.dtype)
    space.seed(0)
    return np.stack([space.sample() for _ in range(count)])
