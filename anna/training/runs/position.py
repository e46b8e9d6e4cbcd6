"""How far a run has come. It is stored inside each checkpoint, so the two never disagree."""

from pydantic import BaseModel

from anna.core.scene import StandIn


class Round(BaseModel, ser_json_inf_nan="constants"):
    """A finished round of the harness."""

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
    stand_in: StandIn | None = None  # set if the latest stage was trained in a stand-in

    @property
    def stage(self) -> int:
        """The index of the current stage."""
        return max(0, len(self.stage_starts) - 1)
