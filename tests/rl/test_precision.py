"""Apple's MPS device refuses float64. There is none here, so the CPU is made to refuse it too."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import SAC
from torch.overrides import TorchFunctionMode

import anna


class LikeMPS(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        is_placed = "device" in (kwargs or {}) or function is torch.Tensor.to
        if is_placed and getattr(result, "dtype", None) == torch.float64:
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype.")
        return result


def doubles(*shape):
    return spaces.Box(-1, 1, shape, np.float64)


class Doubles(anna.SimpleScene):
    """Every number that it gives is a float64, and a limit cuts each episode at one step."""

    games, state_space = 4, doubles(3)

    def __init__(self, observations, actions):
        self.observation_space, self.action_space = observations, actions
        self._batches = gym.vector.utils.batch_space(observations, self.games)

    def reset(self, seed):
        return anna.Step.first(self._batches.sample(), self.games, state=np.zeros((self.games, 3)))

    def step(self, actions):
        step = self.reset(0)
        step.truncated[:], step.final_obs, step.final_state = True, step.obs, step.state
        return step


def choosing():
    return Doubles(spaces.Dict(line=doubles(2), grid=doubles(1, 7, 7)), spaces.Discrete(2))


def steering():
    return Doubles(doubles(2), doubles(1))


class Scenes:
    @anna.hookimpl
    def anna_scenes(self):
        return [anna.SceneSpec(name=name, factory=f"{__name__}:{name}") for name in ("choosing", "steering")]


EARLY = "--set learning_starts=16 --set batch_size=4 --set buffer_size=9000"


@pytest.mark.parametrize(
    "flags",
    [
        *(f"--algo {algo} --scene {scene}" for algo in ("ppo", "a2c") for scene in ("choosing", "steering")),
        *(f"--algo {algo} --scene choosing {EARLY}" for algo in ("dqn", "qmix")),
        f"--algo dqn --scene choosing {EARLY} --set convolutions=[[2,3,1]]",
        *(f"--algo {algo} --scene steering {EARLY}" for algo in ("ddpg", "rdpg", "wolpertinger", "sac")),
    ],
)
def test_no_learner_hands_float64_to_its_device(toy_cli, flags):
    toy_cli.register(Scenes)
    with LikeMPS():
        toy_cli(f"train --timesteps 32 --model-out m.zip {flags}")
        toy_cli("eval --model m.zip --episodes 4 --no-baselines")
    if "sac" in flags:
        assert SAC.load("m.zip").observation_space == doubles(2)
