"""Stable-Baselines3's algorithms with their stock defaults, registered as anyone's would be."""

import anna


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(name="sb3-ppo", factory="stable_baselines3:PPO", summary="Stock PPO."),
        anna.AlgorithmSpec(name="a2c", factory="stable_baselines3:A2C", summary="Advantage actor-critic."),
        anna.AlgorithmSpec(
            name="sac",
            factory="stable_baselines3:SAC",
            summary="Soft actor-critic: off-policy, and sparing with steps.",
            actions=("continuous",),
        ),
        anna.AlgorithmSpec(
            name="td3",
            factory="stable_baselines3:TD3",
            summary="Twin-delayed DDPG: off-policy and deterministic.",
            actions=("continuous",),
        ),
        anna.AlgorithmSpec(
            name="recurrent-ppo",
            factory="sb3_contrib:RecurrentPPO",
            summary="PPO with an LSTM, for scenes that need memory.",
        ),
    ]
