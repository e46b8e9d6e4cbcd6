"""A Q-network for discrete actions, and the ε-greedy policy that plays it."""

from collections.abc import Sequence

import numpy as np
import torch
from gymnasium import Space
from torch import Tensor, nn

from anna.core.exports.feed_forward import Activation, Choices, FeedForward, Layer
from anna.core.step import Observation, map_arrays
from anna.rl.networks.dense import Dense
from anna.rl.networks.encoder import Convolutions, Encoder
from anna.rl.networks.wide_dense import WideDense

_WIDE = 10**6  # weights in the first dense layer; with fewer, `WideDense` saves less than its calls cost


class QNetwork(nn.Module):
    """A Q-network. With `dueling`, the last hidden layer has two streams, for V and for the advantages."""

    def __init__(
        self,
        observation_space: Space,
        actions: int,
        *,
        convolutions: Convolutions | None = None,
        hidden: Sequence[int] | None = None,
        activation: Activation = "relu",
        dueling: bool = False,
    ) -> None:
        super().__init__()
        self.actions = actions
        self.encoder = Encoder(observation_space, convolutions)
        *shared, last = hidden or ((512,) if self.encoder.convolves else (128, 128))
        # Side by side in one layer, the two streams take a single matrix product.
        sizes = self.encoder.outputs, *shared, 2 * last if dueling else last
        is_wide = self.encoder.convolves and sizes[0] * sizes[1] >= _WIDE
        self.hidden = (WideDense if is_wide else Dense)(sizes, activation)
        self.advantage = Dense((last, actions), "linear")
        self.value = Dense((last, 1), "linear") if dueling else None

    @property
    def level(self) -> Tensor:
        """The output layer's bias that shifts the Q-values of all actions."""
        return (self.value or self.advantage).get_parameter("linears.0.bias")

    def forward(self, obs: Observation) -> Tensor:
        features = self.hidden(self.encoder(obs))
        if self.value is None:
            return self.advantage(features)
        for_value, for_advantage = features.chunk(2, 1)
        advantages = self.advantage(for_advantage)
        return advantages + (self.value(for_value) - advantages.mean(1, keepdim=True))

    def preferences(self, obs: Observation) -> Tensor:
        """Return scores that rank the actions as their Q-values do. The advantages alone are enough."""
        if self.value is None or not isinstance(self.hidden, WideDense):
            return self.forward(obs)
        return self.advantage(self.hidden(self.encoder(obs), skip=self.hidden.outputs // 2))

    @torch.inference_mode()
    def greedy(self, obs: Observation) -> np.ndarray:
        return self.preferences(obs).numpy(force=True).argmax(1)

    def feed_forward(self, epsilon: float | None = None) -> FeedForward:
        (head,) = self.advantage.plain()
        if self.value is not None:
            (value,) = self.value.plain()
            weight = np.hstack([value.weight.repeat(self.actions, 0), head.weight - head.weight.mean(0)])
            head = Layer(weight, value.bias + head.bias - head.bias.mean())
        trunk = (*self.hidden.plain(), head)
        return FeedForward(parts=self.encoder.plain(), trunk=trunk, head=Choices((self.actions,), epsilon))


def epsilon_greedy(
    network: QNetwork, obs: Observation, living: np.ndarray, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    """Return an ε-greedy action for each agent. The network runs only for living agents that act greedily."""
    actions = rng.integers(network.actions, size=len(living))
    greedy = living & (rng.random(len(living)) >= epsilon)
    if greedy.all():
        return network.greedy(obs)
    if greedy.any():
        actions[greedy] = network.greedy(map_arrays(lambda array: array[greedy], obs))
    return actions


class QPolicy:
    needs = "observation"

    def __init__(self, network: QNetwork, epsilon: float = 0.0, seed: int = 0) -> None:
        self._network = network
        self._epsilon = epsilon
        self._rng = np.random.default_rng(seed)

    def act(self, obs: Observation, starts: np.ndarray) -> np.ndarray:
        return epsilon_greedy(self._network, obs, np.ones(len(starts), bool), self._epsilon, self._rng)
