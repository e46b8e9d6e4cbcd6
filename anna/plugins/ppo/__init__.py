"""The default algorithm: proximal policy optimisation, batched from end to end."""

import anna


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="ppo",
            factory="anna.plugins.ppo.learner:PPOLearner",
            summary="Proximal policy optimisation, tuned for many agents at once. Opens in plain SB3.",
            settings="anna.plugins.ppo.settings:PPOSettings",
            actions=("discrete", "multi-discrete", "multi-binary", "continuous"),
        )
    ]
