"""Registers Stable-Baselines3's algorithms, with their own default settings."""

import anna

_ANY = {"learning_rate": "3e-5..3e-3", "gamma": [0.95, 0.98, 0.99, 0.995]}
_ON_POLICY = _ANY | {"gae_lambda": "0.8..1.0", "ent_coef": [0.0, 0.001, 0.01]}
_PPO = _ON_POLICY | {"n_epochs": [3, 5, 10, 20]}
_OFF_POLICY = _ANY | {"tau": "0.002..0.05", "batch_size": [64, 128, 256]}


@anna.hookimpl
def anna_algorithms() -> list[anna.AlgorithmSpec]:
    return [
        anna.AlgorithmSpec(name="sb3-ppo", factory="stable_baselines3:PPO", summary="Stock PPO.", space=_PPO),
        anna.AlgorithmSpec(
            name="a2c",
            factory="stable_baselines3:A2C",
            summary="Advantage actor-critic.",
            space=_ON_POLICY | {"n_steps": [5, 16, 64]},
        ),
        anna.AlgorithmSpec(
            name="sac",
            factory="stable_baselines3:SAC",
            summary="Soft actor-critic: off-policy, and sparing with steps.",
            space=_OFF_POLICY,
            actions=("continuous",),
        ),
        anna.AlgorithmSpec(
            name="td3",
            factory="stable_baselines3:TD3",
            summary="Twin-delayed DDPG: off-policy and deterministic.",
            space=_OFF_POLICY | {"action_noise": "0.05..0.5"},
            actions=("continuous",),
        ),
        anna.AlgorithmSpec(
            name="recurrent-ppo",
            factory="sb3_contrib:RecurrentPPO",
            summary="PPO with an LSTM, for scenes that need memory.",
            space=_PPO,
        ),
    ]
