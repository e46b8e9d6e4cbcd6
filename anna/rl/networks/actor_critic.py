"""Runs a stock SB3 actor-critic policy with less overhead, on the same weights and with the same results."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import nullcontext
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.preprocessing import is_image_space
from torch import Tensor, nn

from anna.core.masks import MASK, has_mask, masked_scores, masked_values
from anna.core.step import Observation, count_rows, map_arrays
from anna.rl.networks.distributions import distribution_for
from anna.rl.networks.tower import Tower
from anna.rl.precision import single
from anna.rl.threads import torch_threads

ACTIVATIONS = {
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "elu": nn.ELU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
}

_VALUES_AT_ONCE = 2**17  # observation values per forward pass of the critic, few enough to stay in cache


class ActorCritic:
    """The networks of an SB3 policy. `observations` is the scene's space, which may be channels-last."""

    def __init__(self, policy: ActorCriticPolicy, observations: Space) -> None:
        self.policy = policy
        self.device = policy.device
        self.actor = Tower(policy.mlp_extractor.policy_net, policy.action_net)  # gives logits, or means
        self.critic = Tower(policy.mlp_extractor.value_net, policy.value_net)
        self.distribution = distribution_for(policy.action_space, policy)
        self.towers_share_weights = any(True for _ in policy.features_extractor.parameters())
        self.has_mask = has_mask(observations, policy.action_space)
        self._masks_scores = self.has_mask and not isinstance(policy.action_space, spaces.Box)
        self._observations = observations
        self.reads_vector = isinstance(observations, spaces.Box) and not is_image_space(observations)
        self._rows_at_once = max(64, _VALUES_AT_ONCE // spaces.flatdim(observations))

    def tensors(self, arrays: Observation) -> Any:
        return map_arrays(lambda array: torch.as_tensor(single(array), device=self.device), arrays)

    def features(self, obs: Any) -> Tensor:
        if self.reads_vector:
            return (obs if obs.ndim == 2 else obs.reshape(len(obs), -1)).float()
        laid_out = map_arrays(_channels_as_in, obs, self._observations, self.policy.observation_space)
        return self.policy.extract_features(laid_out)  # type: ignore[return-value]

    def outputs(self, obs: Observation) -> np.ndarray:
        return self.masked(self._run(self.actor, obs), obs)

    def masked(self, outputs: np.ndarray, obs: Any) -> np.ndarray:
        """The actor's `outputs`, with no chance for the choices that `obs` (arrays or tensors) forbids."""
        if not self._masks_scores:
            return outputs
        mask = obs[MASK]
        return masked_scores(outputs, mask.numpy(force=True) if isinstance(mask, Tensor) else mask)

    def actions(self, draws: np.ndarray, obs: Observation) -> np.ndarray:
        actions, space = self.distribution.actions(draws), self.policy.action_space
        if self.has_mask and isinstance(space, spaces.Box):
            return masked_values(actions, obs[MASK], space.low)
        return actions

    def minibatches(
        self, obs: Any, follows: np.ndarray, size: int, rng: np.random.Generator
    ) -> Iterator[tuple[Any, np.ndarray]]:
        """Shuffle the tensors `obs` into minibatches, and yield each with its rows.

        `follows` is true where a row continues the episode of the row before it.
        """
        for rows in shuffled_rows(len(follows), size, rng):
            yield self.rows_of(obs, rows), rows

    def rows_of(self, tensors: Any, rows: np.ndarray) -> Any:
        index = self.tensors(rows)
        return map_arrays(lambda tensor: tensor.index_select(0, index), tensors)

    def values(self, obs: Observation, helper: Executor | None = None) -> np.ndarray:
        """Return the critic's value for each observation. If `helper` is given, it runs half the batches."""
        rows = count_rows(obs)
        values, starts = np.empty(rows, np.float32), range(0, rows, self._rows_at_once)

        def estimate(share: range) -> None:
            for start in share:
                part = slice(start, start + self._rows_at_once)
                values[part] = self._run(self.critic, map_arrays(itemgetter(part), obs))[:, 0]

        if helper and len(starts) > 1:
            helped = helper.submit(estimate, starts[1::2])
            estimate(starts[::2])
            helped.result()
        else:
            estimate(starts)
        return values

    def _run(self, tower: Tower, obs: Observation) -> np.ndarray:
        with torch.inference_mode():
            return tower(self.features(self.tensors(obs))).numpy(force=True)


class ActorPolicy:
    needs = "observation"

    def __init__(self, network: ActorCritic, rng: np.random.Generator | None) -> None:
        self._network = network
        self._rng = rng

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        network, distribution = self._network, self._network.distribution
        # Small dense layers are slower on several threads, which also take cores from the environments.
        with nullcontext() if network.towers_share_weights else torch_threads(1):
            outputs = self._outputs(obs, starts)
        draws = distribution.mode(outputs) if self._rng is None else distribution.sample(outputs, self._rng)
        return network.actions(draws, obs)

    def _outputs(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        return self._network.outputs(obs)


def shuffled_rows(count: int, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Deal `count` rows into minibatches of about `size`. Equal sizes avoid a tiny last one."""
    return np.array_split(rng.permutation(count), max(1, round(count / size)))


def _channels_as_in(obs: Tensor, given: Space, wanted: Space) -> Tensor:
    return obs if given.shape == wanted.shape else obs.permute(0, 3, 1, 2)
