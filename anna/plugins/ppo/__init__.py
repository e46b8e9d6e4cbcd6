"""Registers the default algorithm, proximal policy optimisation (PPO), and behaviour cloning."""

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
            masks=True,
            imitates=True,
            space={
                "learning_rate": "1e-4..2e-2",
                "ent_coef": [0.0, 0.001, 0.003, 0.01, 0.03],
                "gamma": [0.9, 0.95, 0.98, 0.99, 0.995],
                "gae_lambda": "0.8..0.99",
                "minibatches": [4, 8, 16, 32],
                "n_epochs": [1, 2, 4, 10],
            },
        ),
        anna.AlgorithmSpec(
            name="bc",
            factory="anna.plugins.ppo.bc:BCLearner",
            summary="Behaviour cloning: copies the recordings of --demos, with ppo's network.",
            settings="anna.plugins.ppo.settings:BCSettings",
            actions=("discrete", "multi-discrete", "multi-binary", "continuous"),
            masks=True,
            imitates=True,
            space={
                "learning_rate": "3e-4..1e-2",
                "activation": ["tanh", "relu"],
                "net_arch": [[32], [64, 64]],
            },
        ),
    ]
