"""The round and stage that a run has reached. Each checkpoint stores this, so it matches the weights."""

from typing import Any

from pydantic import BaseModel

from anna.core.scene import StandIn


class Round(BaseModel, ser_json_inf_nan="constants"):
    """The results of one round of `anna harness`, which is one pass through the curriculum."""

    number: int
    seed: int
    timesteps: int
    timesteps_total: int
    size_bytes: int
    metrics: dict[str, float]


class Check(BaseModel, ser_json_inf_nan="constants"):
    """A score of the model, taken for `until_plateau`."""

    steps: int
    success: float | None
    mean_return: float
    means: dict[str, float]  # as in `Progress.episode_means`

    @property
    def merit(self) -> tuple[float, float]:
        return self.success or 0.0, self.mean_return

    def __str__(self) -> str:
        return (
            f"a return of {self.mean_return:.3g}" if self.success is None else f"{self.success:.1%} success"
        )


class Plateau(BaseModel):
    checks: list[Check] = []
    ended: str = ""  # why the stage stopped early


class Position(BaseModel):
    started_from: str | None = None  # the name or path of the model whose weights the run began with
    pretrained: dict[str, Any] | None = None  # see `Request.pretrained`
    rounds: list[Round] = []
    stage_starts: list[int] = []  # the step at which each stage of the current round began
    stage_passed: bool = False  # the current stage met its `until_success`
    plateau: Plateau = Plateau()  # of the current stage
    engines: dict[int, str] = {}  # the engine that each stage was trained in, by index
    stand_in: StandIn | None = None  # set if the latest stage trained in a simulation of the real scene

    @property
    def stage(self) -> int:
        return max(0, len(self.stage_starts) - 1)
