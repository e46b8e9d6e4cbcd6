"""Opponents that any scene of several teams can have: random play, another model, or its own past."""

import logging
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from anna.core.errors import InputError, MisfitError, did_you_mean
from anna.core.learner import Policy
from anna.core.registry import Registry
from anna.core.scene import Scene, SceneContext
from anna.training.adapters.matches import MatchScene, Rival, Rivals
from anna.training.adapters.parallel_env import ParallelScene
from anna.training.adapters.versus import VersusScene
from anna.training.adapters.workers import WorkerScene
from anna.training.evaluation.baselines import RandomPolicy
from anna.training.models.model import Model
from anna.training.models.model_file import read_model
from anna.training.models.self_play import SelfPlayPool, Snapshot
from anna.training.scenes.league import FixedRivals, League

log = logging.getLogger(__name__)

_SELVES = re.compile(r"self|past(:(0?\.\d+|0|1(\.0*)?))?")


def with_opponent(scene: Scene, context: SceneContext) -> Scene:
    """Wrap a scene with teams so that `--opponent` plays the others, unless the scene sees to that itself."""
    name = context.run.opponent
    if scene.match_seats:
        rivals = _rivals_in_matches(scene, context)
        return MatchScene(scene, rivals, learns=context.purpose == "train" and name in (None, "self"))
    if not name or name == "self" or not isinstance(scene, ParallelScene | WorkerScene):
        return scene
    if name == "random":
        return VersusScene(scene, partial(RandomPolicy, scene.action_space))
    if not is_model(name):
        raise unknown_opponent(name, ("random", "self"), "or a model (.zip)")
    return VersusScene(scene, read_rival(Path(name), scene, context))


def _rivals_in_matches(scene: Scene, context: SceneContext) -> Callable[[Scene], Rivals]:
    """Check `--opponent` now, and return what makes the opponents once the scene has started."""
    name, seed = context.run.opponent, context.seed
    if not name and context.purpose == "eval" and not scene.obstacle_for("script"):
        log.info("The game's script plays the opponent. --opponent chooses another.")
        name = "script"  # the one yardstick that is the same for every model
    if name == "random":
        return lambda _: FixedRivals(Rival(RandomPolicy(scene.action_space, seed)))
    if name == "script":
        if obstacle := scene.obstacle_for("script"):
            raise InputError(f"A script cannot be the opponent: {obstacle}.", "Choose another --opponent.")
        return lambda started: FixedRivals(Rival(started.player_for("script").policy))
    if name and is_model(name):
        make = read_rival(Path(name), scene, context)
        return lambda _: FixedRivals(Rival(make(seed)))
    if name and not _SELVES.fullmatch(name):
        raise unknown_opponent(name, ("self", "past", "past:0.5", "script", "random"), "or a model (.zip)")
    return partial(_own_selves, context)


def _own_selves(context: SceneContext, scene: Scene) -> Rivals:
    name, pool, seed = context.run.opponent, scene.selves, context.seed
    if not isinstance(pool, SelfPlayPool):
        if name:
            raise InputError(f"Only a model has the opponent '{name}'.", "Choose script, random or a model.")
        return FixedRivals(Rival(RandomPolicy(scene.action_space, seed)))
    if context.purpose == "train" and name in (None, "self"):
        return League(context, pool)
    members: Sequence[Snapshot | SelfPlayPool] = [pool]
    if name and name != "self":
        chosen = pool.at_difficulty(float(name.partition(":")[2] or 1))
        members = pool.past if name == "past" else [chosen or pool]
    elif not name and pool.past:
        members = pool.past
    if not name:
        whom = "its past selves" if pool.past else "itself"
        log.info("The model plays against %s, so its score does not compare with another model's.", whom)
    sample = context.run.sample_actions
    return FixedRivals(*(Rival(each.policy(sample=sample, seed=seed)) for each in members))


def is_model(name: str) -> bool:
    """Whether an `--opponent` value names a model file. The suffix .zip may be left out."""
    return name.endswith(".zip") or Path(f"{name}.zip").is_file()


def read_rival(path: Path, scene: Scene, context: SceneContext) -> Callable[[int], Policy]:
    """Load an opponent model, and return a function that makes its policy from a seed."""
    file = read_model(path)
    if misfit := file.manifest.misfit(scene):
        raise MisfitError(
            f"The opponent {file.path} does not fit {context.name}: {misfit}.",
            f"Give --opponent a model that was trained on {context.name}.",
        )
    learner = Model.from_file(file, context._registry or Registry(), context.run).learner
    return lambda seed: learner.policy(sample=file.manifest.sample_actions, seed=seed)


def unknown_opponent(name: str, names: Sequence[str], files: str) -> InputError:
    hint = f"{did_you_mean(name, names)} Choose from {', '.join(names)}, {files}."
    return InputError(f"Unknown opponent '{name}'.", hint.strip())
