"""Action distributions in NumPy, with hand-written gradients.

They match `torch.distributions` and autograd, whose overhead exceeds the cost of a small network. Sampling
uses the caller's random generator, so that it is reproducible on every device.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

_LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


class Judged(NamedTuple):
    """The log-probabilities and entropy of sampled actions. `backward` returns the outputs' gradient."""

    log_probs: np.ndarray  # one for each sampled action
    entropy: float  # the mean over the batch
    backward: Callable[[np.ndarray, float], np.ndarray]


class Distribution(ABC):
    """An action distribution. Network outputs and draws (sampled actions) have one row per agent."""

    def __init__(self, space: Space) -> None:
        self.space = space

    @abstractmethod
    def mode(self, outputs: np.ndarray) -> np.ndarray:
        """Return the most likely action for each row of `outputs`."""

    @abstractmethod
    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Return random noise such that `mode(outputs + noise)` is a sample from the distribution."""

    @abstractmethod
    def judge(self, outputs: np.ndarray, draws: np.ndarray) -> Judged: ...

    def sample(self, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.mode(outputs + self.noise(outputs.shape, rng))

    def actions(self, draws: np.ndarray) -> np.ndarray:
        """Convert sampled actions to the shape and dtype of the action space."""
        return draws.reshape(-1, *self.space.shape or ()).astype(self.space.dtype)


class Categorical(Distribution):
    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete) -> None:
        super().__init__(space)
        sizes = [int(space.n)] if isinstance(space, spaces.Discrete) else space.nvec.tolist()
        self._choices = [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
        self._starts = np.array([[choice.start] for choice in self._choices])

    def mode(self, outputs: np.ndarray) -> np.ndarray:
        return np.stack([outputs[:, choice].argmax(1) for choice in self._choices], axis=1)

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        waits = rng.standard_exponential(shape, np.float32)
        return -np.log(waits + np.finfo(np.float32).tiny)  # Gumbel noise

    def judge(self, outputs: np.ndarray, draws: np.ndarray) -> Judged:
        logs = outputs.T.copy()  # NumPy reduces a short axis quickly only when it is first
        for choice in self._choices:
            logs[choice] -= logs[choice].max(0)
            logs[choice] -= np.log(np.exp(logs[choice]).sum(0))
        chances = np.exp(logs)
        entropies = [-np.einsum("ij,ij->j", chances[choice], logs[choice]) for choice in self._choices]
        drawn = (draws.T + self._starts) * len(draws) + np.arange(len(draws))

        def backward(by_log_probs: np.ndarray, by_entropy: float) -> np.ndarray:
            weight = by_entropy / len(draws)
            slope = -weight * logs
            for choice, entropy in zip(self._choices, entropies, strict=True):
                slope[choice] -= by_log_probs + weight * entropy
            slope *= chances
            slope.reshape(-1)[drawn] += by_log_probs
            return slope.T

        return Judged(logs.take(drawn).sum(0), float(np.sum(entropies)) / len(draws), backward)


class Bernoulli(Distribution):
    def mode(self, outputs: np.ndarray) -> np.ndarray:
        return (outputs > 0).astype(np.float32)

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return rng.logistic(size=shape)

    def judge(self, outputs: np.ndarray, draws: np.ndarray) -> Judged:
        log_normaliser = np.logaddexp(0, outputs)
        chances = np.exp(outputs - log_normaliser)

        def backward(by_log_probs: np.ndarray, by_entropy: float) -> np.ndarray:
            of_entropy = -outputs * chances * (1 - chances) / len(draws)
            return by_log_probs[:, None] * (draws - chances) + by_entropy * of_entropy

        entropy = float((log_normaliser - outputs * chances).sum()) / len(draws)
        return Judged((outputs * draws - log_normaliser).sum(1), entropy, backward)


class Gaussian(Distribution):
    """A diagonal Gaussian with a learnt standard deviation. Only `actions` clips samples to the bounds."""

    space: spaces.Box

    def __init__(self, space: spaces.Box, log_std: Tensor) -> None:
        super().__init__(space)
        self._log_std = log_std

    def mode(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def noise(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal(shape, np.float32) * np.exp(self._log_std.numpy(force=True))

    def judge(self, outputs: np.ndarray, draws: np.ndarray) -> Judged:
        """Return the log-probabilities and entropy of `draws`. Their `backward` also sets `log_std.grad`."""
        log_std = self._log_std.numpy(force=True)
        log_normaliser, precision = float((log_std + _LOG_SQRT_2PI).sum()), np.exp(-log_std)
        deviations = (draws - outputs) * precision
        squares = np.square(deviations)

        def backward(by_log_probs: np.ndarray, by_entropy: float) -> np.ndarray:
            assert self._log_std.grad is not None
            self._log_std.grad.copy_(torch.from_numpy(by_log_probs @ (squares - 1) + by_entropy))
            return by_log_probs[:, None] * deviations * precision

        entropy = log_normaliser + 0.5 * draws.shape[1]
        return Judged(-0.5 * squares.sum(1) - log_normaliser, entropy, backward)

    def actions(self, draws: np.ndarray) -> np.ndarray:
        return super().actions(draws).clip(self.space.low, self.space.high)


def distribution_for(space: Space, policy: nn.Module) -> Distribution:
    if isinstance(space, spaces.Box):
        return Gaussian(space, policy.get_parameter("log_std"))
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return Categorical(space)
    return Bernoulli(space)
