"""Registers DDPG, Wolpertinger (DDPG for large discrete action sets) and RDPG (recurrent DDPG)."""

import anna

_SPACE = {
    "learning_rate": "1e-4..1e-2",
    "gamma": [0.9, 0.95, 0.98, 0.99],
    "tau": "0.005..0.2",
    "noise_sigma": "0.05..0.5",
    "n_steps": [1, 2, 3, 5],
}


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="ddpg",
            factory="anna.plugins.ddpg.learner:DDPGLearner",
            summary="Deep deterministic policy gradient, with a gradient inverter and batch norm on offer.",
            settings="anna.plugins.ddpg.settings:DDPGSettings",
            space=_SPACE,
            actions=("continuous",),
        ),
        anna.AlgorithmSpec(
            name="wolpertinger",
            factory="anna.plugins.ddpg.wolpertinger:WolpertingerLearner",
            summary="DDPG for up to millions of discrete actions: the critic picks among the nearest.",
            settings="anna.plugins.ddpg.settings:WolpertingerSettings",
            space=_SPACE,
            actions=("discrete", "continuous"),
        ),
        anna.AlgorithmSpec(
            name="rdpg",
            factory="anna.plugins.ddpg.rdpg:RDPGLearner",
            summary="DDPG with memory: a recurrent actor and critic, trained on whole episodes.",
            settings="anna.plugins.ddpg.settings:RDPGSettings",
            space=_SPACE,
            actions=("continuous",),
        ),
    ]
