"""A stock SB3 actor-critic policy, run by the shortest path: the same weights and the same numbers."""

from operator import itemgetter
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.preprocessing import is_image_space
from torch import Tensor, nn

from anna.core.scene import Observation, map_arrays
from anna.rl.distributions import distribution_for

ACTIVATIONS = {
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "elu": nn.ELU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
}

_MINUS_ONE = torch.tensor(-1.0)
_VALUES_AT_ONCE = 2**17  # observed numbers in one pass of the critic, so that its layers stay in cache


def _dense_tanh(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """By tanh(z) = 2 sigmoid(2z) - 1: on a CPU, torch's own tanh costs more than the product before it."""
    y = torch.addmm(bias[:, None], weight, x, beta=2, alpha=2).sigmoid_()
    return torch.add(_MINUS_ONE, y, alpha=2, out=y)


class _DenseTanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        y = _dense_tanh(x, weight, bias)
        ctx.save_for_backward(x, weight, y)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weight, y = ctx.saved_tensors
        grad = torch.ops.aten.tanh_backward(grad, y)
        return weight.T @ grad if ctx.needs_input_grad[0] else None, grad @ x.T, grad.sum(1)


class _Tower:
    """Hidden layers and their head, run with one column for each agent.

    That way round, the long axis is the contiguous one, even in a head with only a few outputs.
    """

    def __init__(self, hidden: nn.Sequential, head: Any) -> None:
        layers: list[Any] = list(hidden)
        self._hidden = [
            (dense.weight, dense.bias, then) for dense, then in zip(layers[::2], layers[1::2], strict=True)
        ]
        self._head = head.weight, head.bias

    def __call__(self, features: Tensor) -> Tensor:
        dense_tanh = _DenseTanh.apply if torch.is_grad_enabled() else _dense_tanh
        x = features.T
        for weight, bias, activation in self._hidden:
            if isinstance(activation, nn.Tanh):
                x = dense_tanh(x, weight, bias)
            else:
                x = activation(torch.addmm(bias[:, None], weight, x))
        weight, bias = self._head
        return torch.addmm(bias[:, None], weight, x).T


class ActorCritic:
    """`observations` is the scene's own space, whose images may have their channels last."""

    def __init__(self, policy: ActorCriticPolicy, observations: Space) -> None:
        self.policy = policy
        self.device = policy.device
        self.actor = _Tower(policy.mlp_extractor.policy_net, policy.action_net)  # gives logits, or means
        self.critic = _Tower(policy.mlp_extractor.value_net, policy.value_net)
        self.distribution = distribution_for(policy.action_space, policy)
        self.towers_share_weights = any(True for _ in policy.features_extractor.parameters())
        self._observations = observations
        self._is_vector = isinstance(observations, spaces.Box) and not is_image_space(observations)
        self._rows_at_once = max(64, _VALUES_AT_ONCE // spaces.flatdim(observations))

    def tensors(self, arrays: Observation) -> Any:
        return map_arrays(lambda array: torch.as_tensor(array, device=self.device), arrays)

    def features(self, obs: Any) -> Tensor:
        if self._is_vector:
            return obs.reshape(len(obs), -1).float()
        laid_out = map_arrays(_channels_as_in, obs, self._observations, self.policy.observation_space)
        return self.policy.extract_features(laid_out)  # type: ignore[return-value]

    @torch.inference_mode()
    def outputs(self, obs: Observation) -> np.ndarray:
        return self.actor(self.features(self.tensors(obs))).numpy(force=True)

    @torch.inference_mode()
    def values(self, obs: Observation) -> np.ndarray:
        """The critic's estimates for any number of rows."""
        rows = len(next(iter(obs.values())) if isinstance(obs, dict) else obs)
        values = np.empty(rows, np.float32)
        for start in range(0, rows, self._rows_at_once):
            part = slice(start, start + self._rows_at_once)
            features = self.features(self.tensors(map_arrays(itemgetter(part), obs)))
            values[part] = self.critic(features).numpy(force=True)[:, 0]
        return values


class ActorPolicy:
    """Plays the actor: greedily, or by sampling if it is given a generator."""

    needs = "observation"

    def __init__(self, network: ActorCritic, rng: np.random.Generator | None) -> None:
        self._network = network
        self._rng = rng

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        distribution, outputs = self._network.distribution, self._network.outputs(obs)
        draws = distribution.mode(outputs) if self._rng is None else distribution.sample(outputs, self._rng)
        return distribution.actions(draws)


def _channels_as_in(obs: Tensor, given: Space, wanted: Space) -> Tensor:
    return obs if given.shape == wanted.shape else obs.permute(0, 3, 1, 2)
