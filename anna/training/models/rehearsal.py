"""Playing a model in its scene before it is exported, for observations to check the export on."""

import logging
from dataclasses import replace
from operator import itemgetter
from time import monotonic

import numpy as np
from gymnasium import Space, spaces

from anna.core.config import Request
from anna.core.errors import InputError, RunError
from anna.core.learner import Policy
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.specs import ExporterSpec
from anna.core.step import Observation, map_arrays
from anna.training.evaluation.evaluate import configure_for, playing
from anna.training.models.manners import compare_manners
from anna.training.models.model import Model
from anna.training.models.model_file import ModelFile
from anna.training.models.packed import PackedFile
from anna.training.models.staleness import warn_if_stale

log = logging.getLogger(__name__)

OBSERVATIONS = 1000
_FEWEST = 20
_MOST_NUMBERS = 500_000  # a cap on the values in all observations together, so fewer images are used
_GAMES = 20


def rehearse(
    file: ModelFile, request: Request, model: Model, exporter: ExporterSpec
) -> tuple[Observation, str | None, Scene | None]:
    """Play `model`, add the scene's facts to its manifest, and return (observations, name, scene).

    With no usable scene, return (random observations, None, None).
    """
    space = model.observation_space
    count = int(np.clip(_MOST_NUMBERS // spaces.flatdim(space), _FEWEST, OBSERVATIONS))
    if isinstance(file, PackedFile) or request.source_of("scene") == "flag":
        return _in_scene(file, request, model, exporter, count)
    if not file.manifest.scene:
        log.warning("%s names no scene, so the export is tried on random observations.", file.path)
        return random_observations(space, count), None, None
    try:
        return _in_scene(file, request, model, exporter, count)
    except (InputError, RunError) as error:
        log.warning("The export is tried on random observations, as its scene did not open. %s", error.cause)
        warn_if_stale(file.manifest, file.manifest.scene, request.registry)
        return random_observations(space, count), None, None


def _in_scene(
    file: ModelFile, request: Request, model: Model, exporter: ExporterSpec, count: int
) -> tuple[Observation, str, Scene]:
    config = configure_for(file, replace(request, forced={"render": False}))
    log.info("Recording %s observations on %s.", f"{count:,}", config.scene.name)
    with playing(config, file, min(_GAMES, count // _FEWEST)) as (scene, policy):
        if isinstance(file, PackedFile) or scene.unwrapped.adopts_exports():
            model.note_scene(config, scene)  # it takes all that a model trained here would have
        obs, step_seconds = _record(scene, policy, count, stream_seed(config.run.seed, Stream.EVALUATE))
        run = config.run.model_copy(update={"sample_actions": model.manifest.sample_actions})
        compare_manners(scene, model.learner, run, step_seconds, always_greedy=exporter.always_greedy)
    return obs, config.scene.name, scene.unwrapped


def _record(scene: Scene, policy: Policy, count: int, seed: int) -> tuple[Observation, float]:
    """Return `count` observations of the policy's play, and the seconds that a step took."""
    seen, rows = [], 0
    step = scene.reset(seed)
    starts, began = np.ones(scene.rows, bool), monotonic()
    while rows < count:
        alive = step.living
        seen.append(map_arrays(itemgetter(alive), step.obs))
        rows += int(alive.sum())
        step = scene.step(policy.act(step.obs, starts))
        starts = np.repeat(step.ended, len(scene.teams))
    step_seconds = (monotonic() - began) / len(seen)
    return map_arrays(lambda *arrays: np.concatenate(arrays)[:count], *seen), step_seconds


def random_observations(space: Space, count: int) -> Observation:
    if isinstance(space, spaces.Dict):
        return {key: random_observations(each, count) for key, each in space.items()}
    if isinstance(space, spaces.Box) and space.dtype is not None and space.dtype.kind == "f":
        # Bounds are often the whole float range, so they are no guide to typical values.
        values = np.random.default_rng(0).normal(scale=0.5, size=(count, *space.shape))
        return values.clip(space.low, space.high).astype(space.dtype)
    space.seed(0)
    return np.stack([space.sample() for _ in range(count)])
