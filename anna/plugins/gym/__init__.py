"""Gymnasium's registered environments, as `gym:ID`."""

from typing import Any

from pydantic import Field

import anna


class GymSettings(anna.Settings):
    kwargs: dict[str, Any] = Field({}, description="Keyword arguments for gymnasium.make.")


@anna.hookimpl
def anna_schemes() -> list[anna.SchemeSpec]:
    return [
        anna.SchemeSpec(
            name="gym",
            factory="anna.plugins.gym.make:make_env",
            summary="A Gymnasium environment by its id. gym:module:ID first imports that module.",
            settings="anna.plugins.gym:GymSettings",
        )
    ]
