"""Opponents that any scene of several teams can have: random play, or another model."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from anna.core.errors import InputError, MisfitError, did_you_mean
from anna.core.learner import Policy
from anna.core.registry import Registry
from anna.core.scene import Scene, SceneContext
from anna.training.adapters.parallel_env import ParallelScene
from anna.training.adapters.versus import VersusScene
from anna.training.adapters.workers import WorkerScene
from anna.training.evaluation.baselines import RandomPolicy
from anna.training.models.model import Model
from anna.training.models.model_file import read_model


def with_opponent(scene: Scene, context: SceneContext) -> Scene:
    """Wrap a PettingZoo scene so that `--opponent` plays the other teams. Other scenes are unchanged."""
    name = context.run.opponent
    if not name or name == "self" or not isinstance(scene, ParallelScene | WorkerScene):
        return scene
    if name == "random":
        return VersusScene(scene, partial(RandomPolicy, scene.action_space))
    if not is_model(name):
        raise unknown_opponent(name, ("random", "self"), "or a model (.zip)")
    return VersusScene(scene, read_rival(Path(name), scene, context))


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
