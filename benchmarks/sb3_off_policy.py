"""Stable-Baselines3's DDPG and DQN with the RL Zoo's settings, as baselines.

Run as `python -m benchmarks.sb3_off_policy ddpg|dqn STEPS THREADS [SEED]`, it prints one JSON object.
"""

import json
import sys
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DDPG, DQN
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

DQN_WARM_UP = 200


def ddpg(seed: int) -> DDPG:
    return DDPG(
        "MlpPolicy",
        "Pendulum-v1",
        learning_rate=1e-3,
        buffer_size=200_000,
        learning_starts=10_000,
        gamma=0.98,
        action_noise=NormalActionNoise(np.zeros(1), np.full(1, 0.1)),
        policy_kwargs={"net_arch": [400, 300]},
        seed=seed,
        device="cpu",
    )


def dqn(seed: int) -> DQN:
    """The warm-up is short, so that nearly all of a brief run is at the steady pace."""
    import ale_py

    gymnasium.register_envs(ale_py)
    pong: gymnasium.Env = AtariWrapper(gymnasium.make("PongNoFrameskip-v4"))  # which needs OpenCV
    return DQN(
        "CnnPolicy",
        VecFrameStack(DummyVecEnv([lambda: pong]), 4),
        learning_rate=1e-4,
        buffer_size=10_000,
        learning_starts=DQN_WARM_UP,
        batch_size=32,
        train_freq=4,
        target_update_interval=1000,
        exploration_final_eps=0.01,
        seed=seed,
        device="cpu",
    )


def measure(algorithm: str, steps: str, threads: str, seed: str = "0") -> dict[str, float]:
    torch.set_num_threads(int(threads))
    model = {"ddpg": ddpg, "dqn": dqn}[algorithm](int(seed))
    began = time.perf_counter()
    model.learn(int(steps))
    seconds = time.perf_counter() - began
    return {"seconds": seconds, "steps_per_second": int(steps) / seconds}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
