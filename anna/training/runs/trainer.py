"""Running an algorithm's `learn`, and handling checkpoints, reports and signals when it calls `tick`."""

import math
from collections.abc import Mapping
from contextlib import suppress
from threading import Event
from time import monotonic
from typing import Any

from anna.core.errors import InterruptError, RunError, SceneLostError
from anna.core.listener import Listener, Progress
from anna.core.seeds import Stream, stream_seed
from anna.rl.lazy_torch import torch
from anna.training.models.model import Model
from anna.training.runs.interrupts import deferred_signals, stop_on_signals
from anna.training.runs.monitor import SceneNumberError
from anna.training.runs.restarts import Restarts
from anna.training.runs.run import TrainingRun
from anna.training.runs.run_folder import RunFolder

CHECKPOINT_SECONDS = 60
CHECKPOINT_SHARE = 0.03  # the largest share of a run's time that saving checkpoints may take
FINITE_CHECK_SECONDS = 5
PROGRESS_STEPS = 1000  # a restarted game must last this many steps to count as recovered


class Trainer:
    """Trains one model, saving checkpoints in one run folder. Call `learn` once for each stage or round."""

    def __init__(
        self, model: Model, folder: RunFolder, listener: Listener, checkpoint_every: int | None
    ) -> None:
        self.model = model
        self.folder = folder
        self._listener = listener
        self._checkpoint_every = checkpoint_every
        self._saved_steps = model.manifest.timesteps
        self._saved_at = self._checked_at = monotonic()
        self._next_report_at = 0.0
        self._saving_seconds = 0.0

    def learn(self, run: TrainingRun, *, checkpoints: bool = True) -> Progress:
        """Train until `run` has no steps left. With `checkpoints`, save one on any exit but divergence."""
        self.model.selves.run = run
        with deferred_signals() as signalled:
            run.at_safe_point = lambda: self._at_safe_point(run, signalled, checkpoints)
            try:
                self._learn_through_losses(run, signalled, checkpoints)
                if run.remaining:
                    raise RunError(f"{self.model.manifest.algo} returned with {run.remaining:,} steps to go.")
            except Exception as error:
                self.model.check_finite()  # if the weights diverged, report that as the cause
                if checkpoints and run.steps > self._saved_steps:
                    with suppress(RunError):  # the first cause is the one to report
                        self._checkpoint(run)
                if isinstance(error, SceneLostError) and checkpoints and self.folder.checkpoints:
                    error.mend = f"{error.mend} The model is saved in {self.folder.checkpoints[-1]}.".strip()
                # Ctrl-C reaches the scene's processes too, and they may fail first.
                if not signalled.is_set():
                    raise
            else:
                self.model.check_finite()
                if checkpoints:
                    self._checkpoint(run)
            progress = run.snapshot(final=True)
            self._listener.on_progress(progress)
        if signalled.is_set():
            raise InterruptError(f"Interrupted at step {run.steps:,}.")
        return progress

    def _learn_through_losses(self, run: TrainingRun, signalled: Event, checkpoints: bool) -> None:
        """Call the learner's `learn`. Whenever the scene crashes, restart it and call `learn` again."""
        restarts = Restarts(run.scene)
        steps, weights = run.steps, None
        while True:
            try:
                return self.model.learner.learn(run.scene, run)
            except SceneNumberError as error:
                raise RunError(
                    f"After {run.steps:,} steps, the scene gave a number that is not finite: {error.cause}.",
                    "Correct the scene, so that it never gives NaN or infinity.",
                ) from error
            except SceneLostError as error:
                if signalled.is_set():
                    raise
                self.model.check_finite()
                if checkpoints:
                    self._checkpoint(run)
                # Progress must include changed weights, since a game may always die before the first update.
                earlier, weights = weights, _checksum(self.model.learner.weights())
                if run.steps - steps >= PROGRESS_STEPS and weights != earlier:
                    restarts.forgive()
                try:
                    with stop_on_signals():  # starting may take minutes, so act on Ctrl-C at once
                        restarts.recover(error)
                except KeyboardInterrupt:
                    signalled.set()
                    raise error from None
            steps, run.seed = run.steps, stream_seed(run.seed, Stream.TRAIN, part=run.steps)

    def _at_safe_point(self, run: TrainingRun, signalled: Event, checkpoints: bool) -> None:
        if signalled.is_set():
            raise InterruptError("Interrupted.")
        now = monotonic()
        if now - self._checked_at >= FINITE_CHECK_SECONDS:
            self.model.check_finite()
            self._checked_at = now
        if not run.remaining:  # `learn` saves and reports the end
            return
        if checkpoints and self._checkpoint_is_due(run.steps, now):
            self._checkpoint(run)
            self._next_report_at = now  # so that listeners hear of the same steps on any machine
        if now >= self._next_report_at:
            self._listener.on_progress(run.snapshot())
            self._next_report_at = now + min(max(0.25, run.seconds / 200), 2)  # rarer in long runs

    def _checkpoint_is_due(self, steps: int, now: float) -> bool:
        if self._checkpoint_every is None:
            return now - self._saved_at >= max(CHECKPOINT_SECONDS, self._saving_seconds / CHECKPOINT_SHARE)
        return steps // self._checkpoint_every > self._saved_steps // self._checkpoint_every

    def _checkpoint(self, run: TrainingRun) -> None:
        means = {name: mean for name, mean in run.scene.recent_means().items() if math.isfinite(mean)}
        self.model.note(timesteps=run.steps, training_means=means)
        began = monotonic()
        self.folder.save_checkpoint(self.model)
        self._saved_steps, self._saved_at = run.steps, monotonic()
        self._saving_seconds = self._saved_at - began


def _checksum(weights: Any) -> float:
    if isinstance(weights, Mapping):
        return sum(map(_checksum, weights.values()))
    return float(weights.detach().abs().sum()) if isinstance(weights, torch.Tensor) else 0.0
