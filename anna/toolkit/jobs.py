"""Helpers for a plugin's command that trains a model, or that plays a model with its own loop."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from anna.core.config import Config, Request
from anna.core.exports.feed_forward import FeedForward
from anna.core.learner import Policy
from anna.core.listener import Listener
from anna.core.registry import Registry
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.settings import RunSettings
from anna.training.courses.plan import make_plan
from anna.training.courses.train import TrainResult, train
from anna.training.evaluation import evaluate as evaluation
from anna.training.models.model import Model
from anna.training.models.model_file import Manifest
from anna.training.models.named import find_model
from anna.training.models.packed import write_packed
from anna.training.scenes.opening import open_scene

__all__ = ["SavedModel", "evaluation_seed", "run_training", "unstarted_scene"]


def run_training(request: Request, listeners: Iterable[Listener] = ()) -> TrainResult:
    """Train as `anna.train` does, taking the plugins and settings from `request`."""
    return train(make_plan(request, "train"), listeners)


def evaluation_seed(config: Config) -> int:
    """The first of many consecutive seeds that training never uses."""
    return stream_seed(config.run.seed, Stream.EVALUATE)


def unstarted_scene(config: Config) -> AbstractContextManager[Scene]:
    """Open the scene as a dry run does, to read its attributes without starting it."""
    return open_scene(config, "plan", 0)


class SavedModel:
    """A model, loaded once, that a command can configure and play. `path` may be a `ModelSpec`'s name."""

    def __init__(self, path: Path, request: Request | None = None) -> None:
        self._registry = request.registry if request else Registry()
        self._file = find_model(path, self._registry, request=request)
        self.path = self._file.path
        self.location = self._file.location  # its absolute path, or its name
        self.manifest: dict[str, Any] = self._file.manifest.model_dump(mode="json")

    def configure(self, request: Request) -> Config:
        """Resolve the settings for playing this model: those saved in it, overridden by `request`."""
        return evaluation.configure_for(self._file, request)

    @contextmanager
    def probing(self, config: Config, episodes: int | None = None) -> Iterator[tuple[Scene, Policy]]:
        """Start the scene and yield it with the policy. Without `episodes` it may be anna's simulation."""
        with evaluation.playing(config, self._file, episodes, purpose="probe") as started:
            yield started

    def feed_forward(self) -> FeedForward | None:
        """The policy as plain arrays, or None if it has no such form."""
        return Model.from_file(self._file, self._registry, RunSettings(device="cpu")).learner.feed_forward()

    def pack(
        self, out: Path, *, about: Sequence[str], shaping: Sequence[str], suggesting: Sequence[str] = ()
    ) -> None:
        """Write the file of a `ModelSpec`, with nothing of the model's scene but these keys of `about`.

        It keeps two kinds of algorithm settings: the weights fit only the same `shaping`, and `suggesting`
        are defaults for training on from it.
        """
        kept = (
            "algo",
            "observation_space",
            "action_space",
            "sample_actions",
            "timesteps",
            "seed",
            "versions",
        )
        manifest = Manifest(
            **{key: self.manifest[key] for key in kept},
            algo_settings={key: self.manifest["algo_settings"][key] for key in (*shaping, *suggesting)},
            about={key: value for key, value in self.manifest["about"].items() if key in about},
        )
        model = Model.from_file(self._file, self._registry, RunSettings(device="cpu"))
        write_packed(out, manifest, model.learner, shaping)
