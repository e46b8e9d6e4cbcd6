"""PettingZoo's parallel environments, as `pettingzoo:MODULE`."""

import anna


@anna.hookimpl
def anna_schemes() -> list[anna.SchemeSpec]:
    return [
        anna.SchemeSpec(
            name="pettingzoo",
            factory="anna.plugins.pettingzoo.make:make_env",
            summary="The `parallel_env` of a module, such as pettingzoo:magent2.environments.battlefield_v5.",
            settings="anna.plugins.pettingzoo.settings:PettingZooSettings",
        )
    ]
