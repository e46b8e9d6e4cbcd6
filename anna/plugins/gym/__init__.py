"""Gymnasium's registered environments, as `gym:ID`."""

import anna


@anna.hookimpl
def anna_schemes() -> list[anna.SchemeSpec]:
    return [
        anna.SchemeSpec(
            name="gym",
            factory="anna.plugins.gym.make:make_env",
            summary="A Gymnasium environment by its id. gym:module:ID first imports that module.",
            settings="anna.plugins.gym.settings:GymSettings",
        )
    ]
