"""The round and stage that a run has reached. Each checkpoint stores this, so it matches the weights."""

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


class Position(BaseModel):
    rounds: list[Round] = []
    stage_starts: list[int] = []  # the step at which each stage of the current round began
    stage_passed: bool = False  # the current stage met its `until_success`
    engines: dict[int, str] = {}  # the engine that each stage was trained in, by index
    stand_in: StandIn | None = None  # set if the latest stage trained in a simulation of the real scene

    @property
    def stage(self) -> int:
        return max(0, len(self.stage_starts) - 1)
