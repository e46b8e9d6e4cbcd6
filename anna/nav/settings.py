"""What a user can change about the stock pilot and its task."""

from typing import Literal

from pydantic import Field

from anna.core.settings import Settings

_PIXELS = " In 2D it is in pixels."
_SCALED = " In 2D it is in pixels, and the default follows the player's size."


# The upper limits of lengths are in episodes/units.py.
class PilotSettings(Settings):
    radius: float | None = Field(
        None, ge=0.1, description="The radius is in metres. If unset, it is the player's, or 0.4." + _SCALED
    )
    height: float | None = Field(
        None, ge=0.3, description="The height is in metres. If unset, it is the player's, or 1.8." + _SCALED
    )
    collision_mask: int | None = Field(
        None, ge=1, lt=2**32, description="These layers block the pilot. If unset, the player's do, or 1."
    )
    walk_speed: float = Field(5.0, gt=0, description="The pilot walks this many metres a second." + _SCALED)
    sprint_speed: float = Field(
        9.0, gt=0, description="The pilot sprints this many metres a second." + _SCALED
    )
    turn_speed: float = Field(240.0, gt=0, description="In 3D, the pilot turns this many degrees a second.")
    jump_height: float = Field(
        1.0, ge=0, description="A jump rises this many metres. 0 disables it." + _SCALED
    )
    jump_cut: float = Field(
        1.0, ge=0, le=1, description="A jump that is let go early keeps this share of its upward speed."
    )
    step_height: float = Field(
        0.4,
        ge=0.05,
        description="The pilot climbs steps of this many metres, up to a quarter of its height." + _SCALED,
    )
    max_slope: float = Field(46.0, gt=0, le=80, description="Floors slope by at most this many degrees.")
    gravity: float = Field(20.0, ge=0.5, description="The pilot falls at this rate, in m/s²." + _SCALED)
    acceleration: float = Field(
        0.0, ge=0, description="Speed changes at this rate on the floor, in m/s². 0 is instant." + _PIXELS
    )
    air_control: float = Field(1.0, ge=0, le=10, description="This multiplies `acceleration` in the air.")
    air_jumps: int = Field(0, ge=0, le=8, description="The pilot can jump this many times in mid-air.")
    air_jump_height: float = Field(
        0.0, ge=0, description="A mid-air jump rises this many metres. 0 uses `jump_height`." + _PIXELS
    )
    measure: bool = Field(True, description="Unset pilot settings are measured from the level's player.")
    interacts: bool = Field(
        True, description="The pilot uses platforms, conveyors, jump pads, teleporters and kill zones."
    )
    controls: Literal["discrete", "continuous"] = Field(
        "discrete", description="The agent picks one of 11 moves, or sets forward, right, turn and jump axes."
    )


class TaskSettings(Settings):
    layout: Literal["route", "navigation"] = Field(
        "route",
        description="A new agent sees its planned route, or with `navigation`, its world coordinates.",
    )
    episode_seconds: float = Field(30.0, gt=0, description="An episode lasts at most this many seconds.")
    min_separation: float = Field(
        10.0, ge=0, description="Random goals are at least this many metres away." + _SCALED
    )
    tour: bool = Field(
        False, description="Episodes cover the whole level even if it has markers, as in `anna playtest`."
    )
    goal_radius: float = Field(1.0, gt=0, description="A goal is reached within this many metres." + _SCALED)
    progress_reward: float = Field(
        0.1, description="The agent earns this for each metre (in 2D, player's size) gained on the path."
    )
    goal_reward: float = Field(1.0, description="The agent earns this for reaching the goal.")
    fail_penalty: float = Field(0.3, description="The agent loses this for falling out or touching a hazard.")
    time_penalty: float = Field(0.1, description="The agent loses this for each second of game time.")
    wall_penalty: float = Field(
        0.3, description="The agent loses this each second within 0.8 m (in 2D, sizes) of a wall."
    )
    aim_penalty: float = Field(0.0, description="The agent loses this each second facing 18° or more away.")
    jump_penalty: float = Field(0.02, description="The agent loses this for each jump.")
