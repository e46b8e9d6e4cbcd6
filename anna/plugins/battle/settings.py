"""The `[battle]` table of settings."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from anna import Count, Settings
from anna.toolkit.settings import NAME_OR_PATH

Side = Literal["red", "blue"]


class Rewards(Settings):
    """Training rewards. The first four are `battle_v4`'s. Penalties are negative. A kill always pays 5."""

    step_reward: float = Field(-0.005, description="Training pays this for each cycle alive.")
    dead_penalty: float = Field(-0.1, le=0, description="Training adds this when an agent dies.")
    attack_penalty: float = Field(-0.1, le=0, description="Training adds this for every attack.")
    attack_opponent_reward: float = Field(0.2, description="Training pays this for wounding an enemy.")
    miss_penalty: float = Field(0, le=0, description="Training adds this for an attack that hits no enemy.")
    wound_penalty: float = Field(0, le=0, description="Training adds this for each wound taken.")
    phase_in: Count = Field(900_000, ge=1, description="Miss and wound penalties ramp up over these steps.")
    approach_reward: float = Field(0, description="Training pays this per cell towards a distant enemy.")
    patrol_reward: float = Field(
        0, description="Training pays this per cell walked clockwise along a wall with no enemy in view."
    )


class LeagueSettings(Settings):
    live: float = Field(
        1 / 3, ge=0, le=1, description="The model plays both sides in this share of the battles."
    )
    past: float = Field(3, ge=0, description="Other battles draw a past snapshot with this weight.")
    scripted: float = Field(1, ge=0, description="The scripted fighter is drawn with this weight.")
    random: float = Field(1, ge=0, description="Random play is drawn with this weight.")
    size: int = Field(8, ge=1, description="The league keeps at most this many snapshots.")
    every: Count | None = Field(
        None, ge=1, description="A snapshot is taken after this many steps, or 15 times a stage if unset."
    )

    @model_validator(mode="after")
    def _has_members(self) -> Self:
        if not (self.past or self.scripted or self.random):
            raise ValueError("past, scripted and random cannot all be 0; for that, use --opponent self")
        return self


class BattleSettings(Settings):
    portable: ClassVar[tuple[str, ...]] = ()  # the model saves none of these, so all are scored alike

    map_size: int = Field(45, ge=12, le=200, description="The map has this many cells along each edge.")
    max_cycles: int = Field(300, ge=1, description="A battle lasts at most this many cycles.")
    patience: int = Field(
        40, ge=0, description="A training battle ends after this many cycles with no death. 0 disables this."
    )
    scatter: float = Field(
        0.2,
        ge=0,
        le=1,
        description="This share of training battles starts with the agents at random positions.",
    )
    side: Side = Field("blue", description="The model commands this army.")
    judge: str = Field(
        "random",
        description="Evaluation plays against this opponent, unless --opponent names another.",
        json_schema_extra=NAME_OR_PATH,
    )
    opponent_trained_as: Side | None = Field(
        None, description="A .pt opponent was trained as this side. If unset, the file decides, or else red."
    )
    rewards: Rewards = Rewards()
    league: LeagueSettings = LeagueSettings()
