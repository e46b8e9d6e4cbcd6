"""Reports progress and metrics to anna from inside Stable-Baselines3's training loop."""

import math
from contextlib import ExitStack
from typing import Literal

from stable_baselines3.common.callbacks import BaseCallback

from anna.core.learner import Run
from anna.core.scene import Scene
from anna.rl.sb3.vec_env import SceneVecEnv


class BudgetSpent(Exception):  # noqa: N818
    """Raised to leave SB3's loop after an update. SB3's own way to stop would discard the last rollout."""


class RunCallback(BaseCallback):
    """An SB3 callback that calls `run.tick` after each step, and times inference and learning."""

    def __init__(self, scene: Scene, run: Run) -> None:
        super().__init__()
        self._run = run
        self._planned_end = run.steps + run.remaining
        self._phase = ExitStack()
        self.env = SceneVecEnv(scene, before_step=self.close)

    def close(self) -> None:
        """Stop the timer of the current phase, which is inference or learning."""
        self._phase.close()

    def _enter(self, phase: Literal["inference", "learning"]) -> None:
        self._phase.enter_context(self._run.timed(phase))

    def _on_rollout_start(self) -> None:
        self._report_update()
        if not self._run.remaining:
            raise BudgetSpent
        self._enter("inference")

    def _on_step(self) -> bool:
        self._run.tick(self.env.steps_taken)
        self.model.num_timesteps = self._run.steps  # SB3's schedules follow this
        self._enter("inference")
        stopped_early = not self._run.remaining and self._run.steps < self._planned_end
        return not stopped_early

    def _on_rollout_end(self) -> None:
        self.close()
        self._enter("learning")

    def _on_training_end(self) -> None:
        self._report_update()

    def _report_update(self) -> None:
        self.close()
        recorded = self.logger.name_to_value
        if metrics := {name: float(value) for name, value in recorded.items() if math.isfinite(value)}:
            self._run.tick(0, metrics)
        recorded.clear()
