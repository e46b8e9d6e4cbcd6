"""The warm-up: before training on a slow scene, the model practises in a cheaper version of it."""

import logging
import math
from time import monotonic

from anna.core.config import Config
from anna.core.seeds import Stream, stream_seed
from anna.training.runs.monitor import Monitor
from anna.training.runs.run import TrainingRun
from anna.training.runs.trainer import Trainer
from anna.training.scenes.opening import started_scene

log = logging.getLogger(__name__)


class WarmUpRun(TrainingRun):
    """A run with its own budget and schedule, which also ends at `deadline` on the monotonic clock."""

    phase = "warm-up"
    deadline = math.inf

    @property
    def remaining(self) -> int:
        return 0 if monotonic() >= self.deadline else super().remaining


def warm_up(trainer: Trainer, config: Config, deadline: float) -> None:
    """Train on the cheaper scene. These steps do not count towards the run, and write no checkpoint."""
    seed, steps = stream_seed(config.run.seed, Stream.FINE_TUNE), config.run.timesteps
    log_dir = trainer.folder.log_dir / "warm-up"
    trainer.model.take_settings(config)
    with started_scene(config, trainer.model.selves, "train", seed, log_dir) as scene:
        log.info("Warming up for %s steps (%s).", f"{steps:,}", scene.engine)
        run = WarmUpRun(Monitor(scene), seed=seed, steps=0, total_steps=steps)
        run.deadline = min(deadline, monotonic() + config.run.warm_up_seconds)
        trainer.learn(run, checkpoints=False)
