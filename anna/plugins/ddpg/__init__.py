"""Deterministic policy gradients: plain, over large discrete action sets, and with memory."""

import anna


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(
            name="ddpg",
            factory="anna.plugins.ddpg.learner:DDPGLearner",
            summary="Deep deterministic policy gradient, with a gradient inverter and batch norm on offer.",
            settings="anna.plugins.ddpg.settings:DDPGSettings",
            actions=("continuous",),
        ),
        anna.AlgorithmSpec(
            name="wolpertinger",
            factory="anna.plugins.ddpg.wolpertinger:WolpertingerLearner",
            summary="DDPG for up to millions of discrete actions: the critic picks among the nearest.",
            settings="anna.plugins.ddpg.settings:WolpertingerSettings",
            actions=("discrete", "continuous"),
        ),
        anna.AlgorithmSpec(
            name="rdpg",
            factory="anna.plugins.ddpg.rdpg:RDPGLearner",
            summary="DDPG with memory: a recurrent actor and critic, trained on whole episodes.",
            settings="anna.plugins.ddpg.settings:RDPGSettings",
            actions=("continuous",),
        ),
    ]
