"""The tables `[cellular]`, of the scene, and `[drag]`, of the algorithm."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    model_validator,
)

import anna

CostMode = Literal["delay", "throughput"]
Decay = Literal["linear", "inverse", "log"]
Mode = Literal["round", "critic", "both", "estimate", "hybrid"]
MODES: tuple[Mode, ...] = ("round", "critic", "both", "estimate", "hybrid")  # the reference's 0 to 4


def _by_number(value: Any) -> Any:
    return MODES[value] if type(value) is int and 0 <= value < len(MODES) else value


def _as_pair(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


Rate = Annotated[tuple[PositiveFloat, PositiveFloat], BeforeValidator(_as_pair)]


class CellularSettings(anna.Settings):
    cells: int | None = Field(None, ge=1, description="Small cells. Unset: 10, or as many as the trace has.")
    cost: CostMode = Field("delay", description="What service is measured by, beside power and switching.")
    max_load: float | None = Field(
        None, gt=0, lt=1, description="Where loads are clipped. Unset: by the cost, 0.9923 for 10 cells."
    )
    site: int = Field(0, ge=0, description="Seeds the stationary pattern, and the cells beyond the tenth.")
    traffic: Literal["stationary", "slow", "sudden"] = Field(
        "stationary", description="Whether the cells' daily patterns stay, drift or jump."
    )
    change_days: int = Field(100, ge=1, description="Days from one pattern to the next.")
    noise: float = Field(0.03, ge=0, description="The deviation of each slot's random change in traffic.")
    min_peak: float = Field(0.6, ge=0, le=1, description="Each cell's pattern is scaled by this to 1.")
    max_shift: int = Field(4, ge=0, le=24, description="The most half hours that a cell's peak is shifted.")
    slots_per_day: int | None = Field(
        None, ge=1, le=1440, description="Unset: what the trace's time column says, or else 48."
    )
    trace: Annotated[Path, AfterValidator(Path.absolute)] | None = Field(
        None, description="A CSV of real traffic, with a row for each slot and a column for each cell."
    )
    capacity: float = Field(1, gt=0, description="The number in the trace that stands for a full cell.")
    held_out: float = Field(0.2, gt=0, lt=1, description="The trace's last share, for evaluation alone.")
    trained_on: str | None = Field(
        None, pattern=r"^\d+:\w+$", description="Set by training: the length and digest of the slots it saw."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.trace and self.traffic != "stationary":
            raise ValueError(f"a trace takes the place of {self.traffic} traffic, so set only one of them")
        return self


class Pace(anna.Settings):
    batch_size: int = Field(128, ge=2, description="Slots in each update.")
    buffer_size: anna.Count = Field(30_000, ge=8, description="The latest slots to learn from.")
    updates: int = Field(1, ge=1, description="The most updates after each slot, of all networks together.")
    ramp_slots: int = Field(1, ge=1, description="Up to `updates`, one more for every so many slots played.")

    def updates_at(self, slot: int) -> int:
        return min(max(slot // self.ramp_slots, 1), self.updates)


class Fit(Pace):
    learning_rate: Rate = Field((2e-3, 1e-4), description="The first and the last.")


class ActorCritic(Pace):
    learning_rate: Rate = Field((1e-3, 1e-4), description="The actor's first and last learning rate.")
    critic_learning_rate: Rate = Field((2e-3, 2e-4), description="The critic's.")


class DragSettings(anna.Settings):
    refinement: Annotated[Mode, BeforeValidator(_by_number)] = Field(
        "hybrid", description="What picks among the actor's action and its neighbours. Also 0 to 4."
    )
    swaps: bool = Field(True, description="Also try the busiest cell asleep, with any other switched.")
    search_rounds: int = Field(
        3, ge=1, description="The most times in a slot that the best candidate is taken."
    )
    cell_margin: float = Field(
        0.02,
        ge=0,
        le=1,
        description="Added to a small cell's estimated load, since delay soars near the cap.",
    )
    network_scale: float = Field(0.5, gt=0, description="Multiplies the hidden layers of 200 and 100 units.")
    critic_layers: int = Field(2, ge=2, le=3, description="The critic's hidden layers.")
    batch_norm: bool = Field(True, description="Normalise every hidden layer.")
    shortcuts: bool = Field(
        True, description="The predictor and the load map learn corrections to the rates that they are given."
    )
    linear_macro_from: int = Field(
        20, ge=1, description="With shortcuts and so many cells, the macro load is a weighted sum of rates."
    )
    gamma: float = Field(0.5, ge=0, lt=1, description="The discount.")
    reward_floor: float | None = Field(
        -0.25, description="The critic learns from no lower reward, so that overloads do not drown the rest."
    )
    tau: float = Field(0.01, gt=0, le=1, description="How far the targets follow at each update.")
    noise_sigma: Annotated[tuple[NonNegativeFloat, NonNegativeFloat], BeforeValidator(_as_pair)] = Field(
        (0.5, 0.01), description="The deviation of the actor's noise: at first, and from half the run on."
    )
    schedule: Decay = Field("linear", description="How the learning rates and the exploration fall.")
    schedule_slots: int | None = Field(
        None, ge=1, description="The slot where the learning rates stop falling. Unset: the run's last."
    )
    fit_optimizer: Literal["adam", "rmsprop"] = Field(
        "adam", description="Of the predictor and the load map."
    )
    predictor: Fit = Fit()
    load_map: Fit = Fit()
    ddpg: ActorCritic = ActorCritic()

    @model_validator(mode="after")
    def _can_decay(self) -> Self:
        if self.schedule != "linear" and min(self.noise_sigma) == 0:
            raise ValueError(f"{self.schedule} decay needs both ends of noise_sigma above 0")
        return self
