"""Helpers for a plugin's command that trains a model, or that plays a model with its own loop."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from anna.core.config import Config, Request
from anna.core.learner import Policy
from anna.core.listener import Listener
from anna.core.scene import Scene
from anna.core.seeds import Stream, stream_seed
from anna.training.courses.plan import make_plan
from anna.training.courses.train import TrainResult, train
from anna.training.evaluation import evaluate as evaluation
from anna.training.models.model_file import read_model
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
    """A model file, loaded once, that a command can configure and play."""

    def __init__(self, path: Path) -> None:
        self._file = read_model(path)
        self.path = self._file.path

    def configure(self, request: Request) -> Config:
        """Resolve the settings for playing this model: those saved in it, overridden by `request`."""
        return evaluation.configure_for(self._file, request)

    @contextmanager
    def probing(self, config: Config, episodes: int | None = None) -> Iterator[tuple[Scene, Policy]]:
        """Start the scene and yield it with the policy. Without `episodes` it may be anna's simulation."""
        with evaluation.playing(config, self._file, episodes, purpose="probe") as started:
            yield started
