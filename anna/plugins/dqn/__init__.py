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
        )
    ]
