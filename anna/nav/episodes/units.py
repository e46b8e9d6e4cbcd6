"""Settings are in the game's own unit, which in 2D is the pixel. anna works in metres."""

import math
from typing import TypeVar

from anna.core.errors import InputError
from anna.nav.levels.view import View
from anna.nav.settings import PilotSettings, TaskSettings

_Settings = TypeVar("_Settings", PilotSettings, TaskSettings)

# The settings that are lengths, speeds or accelerations, each with its upper limit in metres.
LENGTHS = {
    "radius": 10,
    "height": 30,
    "walk_speed": 100,
    "sprint_speed": 100,
    "jump_height": 50,
    "step_height": math.inf,
    "gravity": 1000,
    "acceleration": 10_000,
    "air_jump_height": 50,
    "min_separation": math.inf,
    "goal_radius": math.inf,
}


def in_metres(settings: _Settings, view: View) -> _Settings:
    """Convert the settings that are set, and refuse one that is past its limit. Defaults are in metres."""
    given = settings.model_dump(include=set(LENGTHS), exclude_unset=True, exclude_none=True)
    for name, value in given.items():
        if value > (most := LENGTHS[name] * view.pixels) * 1.01:  # a measured value is rounded
            size = f" for a body of {view.length(1)}" * view.is_2d
            raise InputError(
                f"godot.pilot.{name} is {value:g}, and the most that anna plays with{size} is {most:g}.",
                "Set a lower value.",
            )
    return settings.model_copy(update={name: value / view.pixels for name, value in given.items()})


def in_own_units(measures: dict[str, float], view: View) -> dict[str, float]:
    return {name: value * view.pixels if name in LENGTHS else value for name, value in measures.items()}
