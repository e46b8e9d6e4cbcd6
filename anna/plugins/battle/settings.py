"""The `[battle]` table."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from anna import Count, Settings
from anna.toolkit.settings import NAME_OR_PATH

Side = Literal["red", "blue"]


class Rewards(Settings):
    """The first four are `battle_v4`'s, whose defaults these are. A kill always pays 5.

    As there, a penalty is added to the reward, so it is negative.
    """

    step_reward: float = Field(-0.005, description="In training: for each cycle alive.")
    dead_penalty: float = Field(-0.1, le=0, description="In training: for dying.")
    attack_penalty: float = Field(-0.1, le=0, description="In training: for any attack.")
    attack_opponent_reward: float = Field(0.2, description="In training: for an attack that wounds an enemy.")
    miss_penalty: float = Field(0, le=0, description="In training: for an attack on a cell with no enemy.")
    wound_penalty: float = Field(0, le=0, description="In training: for each wound taken.")
    phase_in: Count = Field(900_000, ge=1, description="The steps over which those two grow from 0.")
    approach_reward: float = Field(0, description="In training: for each cell towards a distant enemy.")
    patrol_reward: float = Field(
        0, description="In training: for each cell clockwise along a wall, with no enemy in view."
    )


class LeagueSettings(Settings):
    live: float = Field(
        1 / 3, ge=0, le=1, description="The share of battles where the model plays both sides."
    )
    past: float = Field(3, ge=0, description="In the others, the odds of meeting a past self.")
    scripted: float = Field(1, ge=0, description="The odds of meeting the scripted fighter.")
    random: float = Field(1, ge=0, description="The odds of meeting random play.")
    size: int = Field(8, ge=1, description="The most past selves to keep.")
    every: Count | None = Field(
        None, ge=1, description="Steps between them. Unset: a fifteenth of the stage."
    )

    @model_validator(mode="after")
    def _has_members(self) -> Self:
        if not (self.past or self.scripted or self.random):
            raise ValueError("past, scripted and random cannot all be 0; for that, use --opponent self")
        return self


class BattleSettings(Settings):
    portable: ClassVar[tuple[str, ...]] = ()  # a model is scored the same way, however it trained

    map_size: int = Field(45, ge=12, le=200, description="Cells along each edge. 45 holds 81 agents a side.")
    max_cycles: int = Field(300, ge=1, description="The longest that a battle lasts.")
    patience: int = Field(
        40,
        ge=0,
        description="In training, cut a battle short after this many cycles with no death. 0: never.",
    )
    scatter: float = Field(
        0.2,
        ge=0,
        le=1,
        description="The share of training battles that begin with all agents strewn at random.",
    )
    side: Side = Field("blue", description="The army that the model commands.")
    judge: str = Field(
        "random",
        description="The opponent in evaluation, unless --opponent names one.",
        json_schema_extra=NAME_OR_PATH,
    )
    opponent_trained_as: Side | None = Field(
        None, description="The side that a .pt opponent learnt on. Unset: what the file says, or else red."
    )
    rewards: Rewards = Rewards()
    league: LeagueSettings = LeagueSettings()
