"""What a user can change about the stock pilot and its task."""

from typing import Literal

from pydantic import Field

from anna.core.settings import Settings


class PilotSettings(Settings):
    radius: float | None = Field(None, ge=0.1, le=10, description="Metres. Unset: the player's, or 0.4.")
    height: float | None = Field(None, ge=0.3, le=30, description="Metres. Unset: the player's, or 1.8.")
    collision_mask: int | None = Field(
        None, ge=1, lt=2**32, description="The layers that stop it. Unset: the player's, or layer 1."
    )
    walk_speed: float = Field(5.0, gt=0, le=100, description="Metres a second, also sideways and back.")
    sprint_speed: float = Field(9.0, gt=0, le=100, description="Metres a second.")
    turn_speed: float = Field(240.0, gt=0, description="Degrees a second.")
    jump_height: float = Field(1.0, ge=0, le=50, description="Metres. 0 for a character that cannot jump.")
    step_height: float = Field(0.4, ge=0.05, description="Metres climbed without a jump, up to height / 4.")
    max_slope: float = Field(46.0, gt=0, le=80, description="The steepest floor, in degrees.")
    gravity: float = Field(20.0, ge=0.5, le=200, description="Metres a second squared.")
    acceleration: float = Field(
        0.0, ge=0, le=10_000, description="Metres a second squared, on the floor. 0 changes speed at once."
    )
    air_control: float = Field(1.0, ge=0, le=10, description="The share of that acceleration in the air.")
    air_jumps: int = Field(0, ge=0, le=8, description="Further jumps before it lands: 1 is a double jump.")
    air_jump_height: float = Field(
        0.0, ge=0, le=50, description="Metres that each of those gains. 0 is the same as jump_height."
    )
    measure: bool = Field(True, description="Measure the level's player for all that is not set here.")
    interacts: bool = Field(
        True, description="Ride platforms and conveyors, and set off jump pads, teleporters and kill zones."
    )
    controls: Literal["discrete", "continuous"] = Field(
        "discrete", description="Eleven moves, or four axes: forward, right, turn and jump."
    )


class TaskSettings(Settings):
    episode_seconds: float = Field(30.0, gt=0, description="Game time allowed to reach the goal.")
    min_separation: float = Field(10.0, ge=0, description="Least metres between a drawn start and goal.")
    tour: bool = Field(
        False, description="Play all over the level, even if it has markers, as `anna playtest` does."
    )
    goal_radius: float = Field(1.0, gt=0, description="Metres from the goal that count as reaching it.")
    progress_reward: float = Field(0.1, description="For each metre gained along the walkable path.")
    goal_reward: float = Field(1.0, description="For reaching the goal.")
    fail_penalty: float = Field(0.3, description="For falling out of the level or touching a hazard.")
    time_penalty: float = Field(0.1, description="For each second.")
    wall_penalty: float = Field(0.3, description="For each second within 0.8 m of a wall.")
    aim_penalty: float = Field(0.0, description="For each second of not facing the goal, within 18 degrees.")
    jump_penalty: float = Field(0.02, description="For each jump.")
