"""Playing a model in a started scene, during or after its training."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from anna.core.config import Config
from anna.core.scene import Episodes, Scene
from anna.core.seeds import Stream, stream_seed
from anna.core.settings import RunSettings
from anna.training.evaluation.episodes import OnActions, play
from anna.training.models.model import Model
from anna.training.scenes.opening import started_scene


@dataclass(frozen=True)
class Evaluator:
    model: Model
    run: RunSettings
    scene: Scene
    episodes: int

    def play(self, stream: Stream, on_actions: OnActions | None = None) -> Episodes:
        seed = stream_seed(self.run.seed, stream)
        policy = self.model.learner.policy(sample=self.run.sample_actions, seed=seed)
        played = play(self.scene, policy, self.episodes, seed, self.run.max_steps, on_actions)
        return self.model.manifest.with_success(played, self.scene)


@contextmanager
def evaluating(
    model: Model, config: Config, stream: Stream, logs: Path, episodes: int
) -> Iterator[Evaluator]:
    """Start a new scene for evaluation, and yield an `Evaluator` that plays the model in it."""
    seed = stream_seed(config.run.seed, stream)
    with started_scene(config, model.selves, "eval", seed, logs, episodes) as scene:
        yield Evaluator(model, config.run, scene, episodes)
