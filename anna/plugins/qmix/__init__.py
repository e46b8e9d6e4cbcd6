"""Registers QMIX and VDN, in which a team learns from a shared reward and each agent acts on its own view."""

import anna

_SPACE = {
    "learning_rate": "1e-4..5e-3",
    "gamma": [0.9, 0.95, 0.99],
    "tau": "0.005..0.1",
    "batch_size": [16, 32, 64],
    "exploration_fraction": "0.1..0.8",
}


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="qmix",
            factory="anna.plugins.qmix.learner:QMIXLearner",
            summary="A team's Q-values, mixed by weights that follow from the global state.",
            settings="anna.plugins.qmix.settings:QMIXSettings",
            space=_SPACE,
            actions=("discrete",),
        ),
        anna.AlgorithmSpec(
            name="vdn",
            factory="anna.plugins.qmix.learner:VDNLearner",
            summary="A team's Q-values, summed. It needs no global state.",
            settings="anna.plugins.qmix.settings:VDNSettings",
            space=_SPACE,
            actions=("discrete",),
        ),
    ]
