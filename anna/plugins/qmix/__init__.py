"""Value decomposition: a team learns from its shared reward, and each agent acts on what it alone sees."""

import anna


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="qmix",
            factory="anna.plugins.qmix.learner:QMIXLearner",
            summary="A team's Q-values, mixed by weights that follow from the global state.",
            settings="anna.plugins.qmix.settings:QMIXSettings",
            actions=("discrete",),
        ),
        anna.AlgorithmSpec(
            name="vdn",
            factory="anna.plugins.qmix.learner:VDNLearner",
            summary="A team's Q-values, summed. It needs no global state.",
            settings="anna.plugins.qmix.settings:VDNSettings",
            actions=("discrete",),
        ),
    ]
