"""Action distributions as plain functions of a network's outputs.

They give the numbers of `torch.distributions`, whose checks and objects cost more than a small network does.
Sampling is in NumPy, from the caller's generator, so that it repeats on every device.
"""

import math
from abc import ABC, abstractmethod
from itertools import accumulate, pairwise

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn
from torch.nn import functional

_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


class Distribution(ABC):
    """Outputs and draws both have one row per agent."""

    def __init__(self, space: Space) -> None:
        self.space = space

    @abstractmethod
    def mode(self, outputs: np.ndarray) -> np.ndarray:
        """The likeliest draw."""

    @abstractmethod
    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """What to add to the outputs so that their mode is a sample."""

    @abstractmethod
    def judge(self, outputs: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each draw, and the mean entropy."""

    def sample(self, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.mode(outputs + self.noise(outputs.shape, rng))

    def actions(self, draws: np.ndarray) -> np.ndarray:
        """The draws as members of the action space."""
        return draws.reshape(-1, *self.space.shape or ()).astype(self.space.dtype)


class Categorical(Distribution):
    """One choice, or several independent ones."""

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete) -> None:
        super().__init__(space)
        sizes = [int(space.n)] if isinstance(space, spaces.Discrete) else space.nvec.tolist()
        self._choices = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]

    def mode(self, outputs: np.ndarray) -> np.ndarray:
        return np.stack([outputs[:, choice].argmax(1) for choice in self._choices], axis=1)

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        waits = rng.standard_exponential(shape, np.float32)
        return -np.log(waits + np.finfo(np.float32).tiny)  # Gumbel's

    def judge(self, outputs: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        log_prob = entropy = outputs.new_zeros(())
        for choice, drawn in zip(self._choices, draws.T, strict=True):
            log_probs = outputs.T[choice].log_softmax(0)  # a short axis vectorises only when it is first
            log_prob = log_prob + log_probs.gather(0, drawn[None])[0]
            entropy = entropy - (log_probs.exp() * log_probs).sum()
        return log_prob, entropy / len(draws)


class Bernoulli(Distribution):
    """Independent switches."""

    def mode(self, outputs: np.ndarray) -> np.ndarray:
        return (outputs > 0).astype(np.float32)

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return rng.logistic(size=shape)

    def judge(self, outputs: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        log_normaliser = functional.softplus(outputs)
        entropy = (log_normaliser - outputs * outputs.sigmoid()).sum(1).mean()
        return (outputs * draws - log_normaliser).sum(1), entropy


class Gaussian(Distribution):
    """Independent normal values, with a learnt spread. Draws are clipped only on their way to the scene."""

    space: spaces.Box

    def __init__(self, space: spaces.Box, log_std: Tensor) -> None:
        super().__init__(space)
        self._log_std = log_std

    def mode(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal(shape, np.float32) * np.exp(self._log_std.numpy(force=True))

    def judge(self, outputs: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        log_normaliser = (self._log_std + _LOG_SQRT_2PI).sum()
        deviations = (draws - outputs) * torch.exp(-self._log_std)
        return -0.5 * deviations.square().sum(1) - log_normaliser, log_normaliser + 0.5 * draws.shape[1]

    def actions(self, draws: np.ndarray) -> np.ndarray:
        return super().actions(draws).clip(self.space.low, self.space.high)


def distribution_for(space: Space, policy: nn.Module) -> Distribution:
    """The distribution that a stock actor-critic policy has over these actions."""
    if isinstance(space, spaces.Box):
        return Gaussian(space, policy.get_parameter("log_std"))
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return Categorical(space)
    return Bernoulli(space)
