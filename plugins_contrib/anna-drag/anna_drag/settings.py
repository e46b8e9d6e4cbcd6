"""The tables `[cellular]`, of the scene, and `[drag]`, of the algorithm."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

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
    cells: int | None = Field(
        None, ge=1, description="The network has this many small cells. If unset: 10, or the trace's."
    )
    cost: CostMode = Field("delay", description="The cost measures the quality of service by this.")
    max_load: float | None = Field(
        None, gt=0, lt=1, description="Loads are clipped to this. If unset, it is 0.9923 for 10 cells."
    )
    site: int = Field(0, ge=0, description="This seeds the stationary traffic, and cells past the tenth.")
    traffic: Literal["stationary", "slow", "sudden"] = Field(
        "stationary", description="Daily patterns stay fixed (stationary), drift (slow) or jump (sudden)."
    )
    change_days: int = Field(100, ge=1, description="The traffic pattern changes after this many days.")
    noise: float = Field(0.03, ge=0, description="Each slot's random change in traffic has this deviation.")
    min_peak: float = Field(0.6, ge=0, le=1, description="Each cell's pattern gets a scale from this to 1.")
    max_shift: int = Field(4, ge=0, le=24, description="A cell's peak shifts by up to this many half hours.")
    slots_per_day: int | None = Field(
        None, ge=1, le=1440, description="A day has this many slots. If unset, it has the trace's, or 48."
    )
    trace: Annotated[Path, AfterValidator(Path.absolute)] | None = Field(
        None, description="Traffic comes from this CSV, with a row for each slot and a column for each cell."
    )
    capacity: float = Field(1, gt=0, description="This number in the trace stands for a full cell.")
    held_out: float = Field(0.2, gt=0, lt=1, description="Evaluation alone gets this last share of a trace.")
    trained_on: str | None = Field(
        None, pattern=r"^\d+:\w+$", description="Training stores the length and digest of its slots here."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.trace and self.traffic != "stationary":
            raise ValueError(f"a trace takes the place of {self.traffic} traffic, so set only one of them")
        return self


class Pace(anna.Settings):
    batch_size: int = Field(128, ge=2, description="Each update learns from this many slots.")
    buffer_size: anna.Count = Field(30_000, ge=8, description="The buffer holds this many recent slots.")
    updates: int = Field(1, ge=1, description="At most this many updates follow each slot.")
    ramp_slots: int = Field(1, ge=1, description="Updates per slot grow by 1 after this many slots.")

    def updates_at(self, slot: int) -> int:
        return min(max(slot // self.ramp_slots, 1), self.updates)


class Fit(Pace):
    learning_rate: Rate = Field((2e-3, 1e-4), description="The step size falls between these values.")


class ActorCritic(Pace):
    learning_rate: Rate = Field((1e-3, 1e-4), description="The actor's learning rate falls between these.")
    critic_learning_rate: Rate = Field((2e-3, 2e-4), description="The critic's rate falls between these.")


class DragSettings(anna.Settings):
    refinement: Annotated[Mode, BeforeValidator(_by_number)] = Field(
        "hybrid", description="This mode (or 0 to 4) picks among the actor's action and its neighbours."
    )
    swaps: bool = Field(True, description="The search also swaps the busiest cell for any other.")
    search_rounds: int = Field(
        3, ge=1, description="The search for a better neighbour repeats up to this many times a slot."
    )
    cell_margin: float = Field(
        0.02,
        ge=0,
        le=1,
        description="This is added to a small cell's estimated load, since delay soars near the cap.",
    )
    network_scale: float = Field(0.5, gt=0, description="This scales the hidden layers of 200 and 100 units.")
    critic_layers: int = Field(2, ge=2, le=3, description="The critic has this many hidden layers.")
    batch_norm: bool = Field(True, description="Every hidden layer gets batch norm.")
    shortcuts: bool = Field(
        True, description="The predictor and the load map learn corrections to the rates that they are given."
    )
    linear_macro_from: int = Field(
        20, ge=1, description="With shortcuts, the macro load is a linear model from this many cells on."
    )
    gamma: float = Field(0.5, ge=0, lt=1, description="Future rewards are discounted by this each slot.")
    reward_floor: float | None = Field(
        -0.25, description="The critic learns from no reward below this, so that overloads do not dominate."
    )
    tau: float = Field(0.01, gt=0, le=1, description="Target networks move by this share each update.")
    noise_sigma: Annotated[tuple[NonNegativeFloat, NonNegativeFloat], BeforeValidator(_as_pair)] = Field(
        (0.5, 0.01), description="The actor's noise falls between these deviations over half the run."
    )
    schedule: Decay = Field("linear", description="Learning rates and exploration decay on this curve.")
    schedule_slots: int | None = Field(
        None, ge=1, description="Learning rates stop falling at this slot, or at the run's last if unset."
    )
    fit_optimizer: Literal["adam", "rmsprop"] = Field(
        "adam", description="This optimiser trains the predictor and the load map."
    )
    predictor: Fit = Fit()
    load_map: Fit = Fit()
    ddpg: ActorCritic = ActorCritic()

    @model_validator(mode="after")
    def _can_decay(self) -> Self:
        if self.schedule != "linear" and min(self.noise_sigma) == 0:
            raise ValueError(f"{self.schedule} decay needs both ends of noise_sigma above 0")
        return self
