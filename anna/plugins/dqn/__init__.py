"""Deep Q-learning: double, dueling, n-step, with prioritized replay."""

import anna


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="dqn",
            factory="anna.plugins.dqn.learner:DQNLearner",
            summary="Double dueling DQN with prioritized n-step replay, from vectors or pixels.",
            settings="anna.plugins.dqn.settings:DQNSettings",
            actions=("discrete",),
            space={
                "learning_rate": "5e-5..5e-3",
                "gamma": [0.95, 0.98, 0.99, 0.995],
                "n_steps": [1, 3, 5],
                "batch_size": [32, 64, 128, 256],
                "exploration_fraction": "0.05..0.5",
            },
        )
    ]
