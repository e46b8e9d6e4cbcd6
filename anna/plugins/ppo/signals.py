"""Rewards that PPO learns to give itself, beside the game's: curiosity, and likeness to recorded play."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from stable_baselines3.common.preprocessing import preprocess_obs
from stable_baselines3.common.torch_layers import create_mlp
from torch import Tensor, nn
from torch.nn import functional

from anna import Demonstrations, Observation, map_arrays
from anna.plugins.ppo.rollout import RewardScale
from anna.rl.networks.memory import without_state
from anna.rl.updates.flat_adam import FlatAdam

_WIDTH = 64
_BATCH_SIZE = 256
_LEARNING_RATE = 1e-3
_MOST_DEVIATIONS = 5.0
_LEAST_DEVIATION = 0.05  # of an input, so that one which has hardly varied is not blown up
_GRADIENT_PENALTY = 0.1
_MOST_KEPT, _MOST_KEPT_NUMBERS = 8192, 2**22
_ERROR_SMOOTHING = 0.15  # over several rollouts, each of which may hold only one part of the episodes


class Signal(ABC):
    """A learnt reward. Its `network` holds all its tensors, and `trained` is the part that learns."""

    name: str

    def __init__(self, observations: Space, gamma: float, network: nn.Module, trained: nn.Module) -> None:
        self.scale = RewardScale(gamma)
        self._observations, self._network = observations, network
        self._optimizer = FlatAdam(trained.parameters(), _LEARNING_RATE, eps=1e-8)

    @abstractmethod
    def rewards(self, obs: Observation, following: Observation, rng: np.random.Generator) -> np.ndarray:
        """Reward each step from `obs` to `following`, and learn from these steps."""

    def state_dict(self) -> dict[str, Any]:
        parts = {"network": self._network, "optimizer": self._optimizer, "scale": self.scale}
        return {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self._optimizer.load_state_dict(state["optimizer"])
        self.scale.load_state_dict(state["scale"])

    def _flat(self, obs: Observation) -> Tensor:
        prepared = preprocess_obs(map_arrays(torch.as_tensor, without_state(obs)), self._observations)
        parts = [prepared[key] for key in sorted(prepared)] if isinstance(prepared, dict) else [prepared]
        return torch.cat([part.reshape(len(part), -1) for part in parts], 1)

    def _descend(self, loss: Tensor) -> None:
        self._optimizer.gradient.zero_()
        loss.backward()
        self._optimizer.step()


class Curiosity(Signal):
    """Random network distillation: a predictor imitates a fixed random network, and errs where it is new.

    It mostly learns from a sample of the whole run. From the latest steps alone it would forget old places,
    and the agent would go back to them in circles.
    """

    name = "curiosity"

    def __init__(self, observations: Space, gamma: float) -> None:
        inputs = spaces.flatdim(observations)
        self._standard = _Standardise(inputs)
        self._target, self._predictor = _dense(inputs, _WIDTH), _dense(inputs, _WIDTH)
        for layer in self._target[::2]:  # large weights make it rugged, so that knowing a place tells little
            nn.init.normal_(layer.weight, std=2 / layer.in_features**0.5)
            nn.init.normal_(layer.bias)
        self._target.requires_grad_(False)
        network = nn.ModuleList([self._standard, self._target, self._predictor])
        self._kept = torch.zeros(max(1, min(_MOST_KEPT, _MOST_KEPT_NUMBERS // inputs)), inputs)
        self._usual_error = torch.zeros(())
        network.register_buffer("kept", self._kept)
        network.register_buffer("usual_error", self._usual_error)
        super().__init__(observations, gamma, network, self._predictor)

    def rewards(self, obs: Observation, following: Observation, rng: np.random.Generator) -> np.ndarray:
        self._standard.observe(seen := self._flat(following))
        share = len(seen) / float(self._standard.count)
        with torch.no_grad():
            errors = self._errors(seen)
        self._usual_error.lerp_(errors.mean(), max(share, _ERROR_SMOOTHING))

        places = rng.choice(len(self._kept), rng.binomial(len(self._kept), share), replace=False)
        self._kept[places] = seen[rng.integers(len(seen), size=len(places))]
        old, new = rng.integers(len(self._kept), size=len(seen)), rng.integers(len(seen), size=len(seen) // 4)
        lessons = torch.cat([self._kept[old], seen[new]])
        for rows in _minibatches(len(lessons), rng):
            self._descend(self._errors(lessons[rows]).mean())
        return (errors / self._usual_error - 1).numpy()  # around 0, or merely staying alive would pay

    def _errors(self, seen: Tensor) -> Tensor:
        seen = self._standard(seen)
        return (self._predictor(seen) - self._target(seen)).square().mean(1)


class Likeness(Signal):
    """GAIL: a discriminator tells recorded steps from the policy's, which is paid for passing as recorded.

    It sees observations before and after a step, and no actions: a person's are too easy to tell from noise.
    """

    name = "gail"
    recorded_reward = 0.0  # what it last paid for a recorded step, on average

    def __init__(self, observations: Space, gamma: float) -> None:
        inputs = spaces.flatdim(observations)
        self._discriminator = _dense(2 * inputs, 1)
        super().__init__(observations, gamma, self._discriminator, self._discriminator)

    def take(self, demonstrations: Demonstrations) -> None:
        seen = self._flat(demonstrations.obs)
        self._standard = _Standardise(seen.shape[1])
        self._standard.observe(seen)
        self._recorded = self._pairs(seen, self._flat(demonstrations.following))

    def rewards(self, obs: Observation, following: Observation, rng: np.random.Generator) -> np.ndarray:
        played = self._pairs(self._flat(obs), self._flat(following))
        recorded = self._recorded[rng.integers(len(self._recorded), size=len(played))]
        for rows in _minibatches(len(played), rng):
            self._descend(self._loss(recorded[rows], played[rows]))
        self.recorded_reward = float(self._paid(recorded).mean())
        return self._paid(played)

    def _paid(self, pairs: Tensor) -> np.ndarray:
        with torch.no_grad():
            return functional.softplus(self._discriminator(pairs))[:, 0].numpy()  # -log(1 - D)

    def _loss(self, recorded: Tensor, played: Tensor) -> Tensor:
        """Cross-entropy, and a penalty on steepness, without which a few recordings are learnt by heart."""
        both = torch.cat([recorded, played]).requires_grad_()
        logits = self._discriminator(both)[:, 0]
        (slopes,) = torch.autograd.grad(logits.sum(), both, create_graph=True)
        labels = (torch.arange(len(both)) < len(recorded)).float()
        penalty = _GRADIENT_PENALTY * slopes.square().sum(1).mean()
        return functional.binary_cross_entropy_with_logits(logits, labels) + penalty

    def _pairs(self, before: Tensor, after: Tensor) -> Tensor:
        return torch.cat([self._standard(before), self._standard(after)], 1)


class _Standardise(nn.Module):
    """Scales each input by the mean and the deviation of all that it has observed."""

    count: Tensor
    mean: Tensor
    square: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        for name, shape in (("count", ()), ("mean", (inputs,)), ("square", (inputs,))):
            self.register_buffer(name, torch.zeros(shape, dtype=torch.float64))

    def observe(self, batch: Tensor) -> None:
        self.count += len(batch)
        self.mean.lerp_(batch.double().mean(0), len(batch) / self.count)
        self.square.lerp_(batch.double().square().mean(0), len(batch) / self.count)

    def forward(self, batch: Tensor) -> Tensor:
        deviation = (self.square - self.mean.square()).clamp(min=_LEAST_DEVIATION**2).sqrt()
        return ((batch - self.mean.float()) / deviation.float()).clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _dense(inputs: int, outputs: int) -> Any:
    return nn.Sequential(*create_mlp(inputs, outputs, [_WIDTH, _WIDTH], nn.Tanh))


def _minibatches(count: int, rng: np.random.Generator) -> list[np.ndarray]:
    return np.array_split(rng.permutation(count), max(1, count // _BATCH_SIZE))
