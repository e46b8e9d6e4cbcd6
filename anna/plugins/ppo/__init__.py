"""Registers the default algorithm, proximal policy optimisation (PPO)."""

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
            space={
                "learning_rate": "1e-4..2e-2",
                "ent_coef": [0.0, 0.001, 0.003, 0.01, 0.03],
                "gamma": [0.9, 0.95, 0.98, 0.99, 0.995],
                "gae_lambda": "0.8..0.99",
                "minibatches": [4, 8, 16, 32],
                "n_epochs": [1, 2, 4, 10],
            },
        )
    ]
