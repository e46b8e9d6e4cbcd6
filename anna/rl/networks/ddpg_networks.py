"""A deterministic actor, and a critic of observations and continuous actions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

from anna.core.errors import MisfitError
from anna.core.exports.feed_forward import Activation, Layer, Values
from anna.rl.networks.dense import Dense, as_array

_OUTPUT_WEIGHTS = 0.003  # small initial output weights keep the first actions and values mid-range


class Bounds(nn.Module):
    low: Tensor
    high: Tensor
    middle: Tensor
    reach: Tensor  # from the middle to either bound
    per_reach: Tensor

    def __init__(self, space: Space) -> None:
        super().__init__()
        if not isinstance(space, spaces.Box) or not np.issubdtype(space.dtype, np.floating):
            raise MisfitError(f"The actions {space} are not a box of floats.")
        low, high = (torch.tensor(each, dtype=torch.float32).ravel() for each in (space.low, space.high))
        if not (high - low).isfinite().all():
            raise MisfitError(f"The actions {space} have no bounds.", "Give the action space finite bounds.")
        self.size = len(low)
        self.arrays = as_array(low), as_array(high)
        reach = (high - low) / 2
        per_reach = torch.where(reach > 0, 1 / reach, 0)
        named = {"low": low, "high": high, "middle": low + reach, "reach": reach, "per_reach": per_reach}
        for name, value in named.items():
            self.register_buffer(name, value, persistent=False)

    def normalized(self, actions: Tensor) -> Tensor:
        """Rescale actions from their bounds to the range -1 to 1."""
        return (actions - self.middle) * self.per_reach

    def clipped(self, actions: np.ndarray) -> np.ndarray:
        return actions.clip(*self.arrays).astype(np.float32, copy=False)


class Actor(nn.Module):
    """A deterministic actor, which returns actions in the units of the action space.

    `encoder` is any module whose `outputs` is its output size. With `squash`, tanh bounds the actions;
    otherwise training does, by `invert_gradient`. `output_bias` is the output layer's initial bias.
    """

    def __init__(
        self,
        encoder: Any,
        action_space: Space,
        hidden: Sequence[int],
        activation: Activation | Sequence[Activation] = "relu",
        *,
        batch_norm: bool = False,
        squash: bool = True,
        output_bias: float = 0.0,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.bounds = Bounds(action_space)
        self.hidden = Dense((encoder.outputs, *hidden), activation, batch_norm)
        self.head = _output_layer(hidden[-1], self.bounds.size, output_bias)
        self.squash = squash

    def forward(self, obs: Any, batch_statistics: bool = False) -> Tensor:
        return self.decide(self.encoder(obs), batch_statistics)

    def decide(self, features: Tensor, batch_statistics: bool = False) -> Tensor:
        bounds, outputs = self.bounds, self.head(self.hidden(features, batch_statistics))
        return bounds.middle.addcmul(bounds.reach, outputs.tanh() if self.squash else outputs)

    def plain(self) -> tuple[tuple[Layer, ...], Values]:
        """Return the actor's layers and its head as plain arrays, for exporters."""
        (head,) = self.head.plain()
        if not self.squash:
            middle, reach = as_array(self.bounds.middle), as_array(self.bounds.reach)
            head = Layer(reach[:, None] * head.weight, middle + reach * head.bias)
        low, high = self.bounds.arrays
        return (*self.hidden.plain(), head), Values(low=low, high=high, squash=self.squash)


class Critic(nn.Module):
    """A Q-function for continuous actions. The action enters at hidden layer `action_layer` (1-based)."""

    def __init__(
        self,
        encoder: Any,
        action_space: Space,
        hidden: Sequence[int],
        activation: Activation | Sequence[Activation] = "relu",
        *,
        batch_norm: bool = False,
        action_layer: int = 1,
    ) -> None:
        super().__init__()
        names: list[Any] = [activation] * len(hidden) if isinstance(activation, str) else list(activation)
        join = action_layer - 1
        self.encoder = encoder
        self.bounds = Bounds(action_space)
        self.observing = Dense((encoder.outputs, *hidden[:join]), names[:join], batch_norm)
        inputs = self.observing.outputs + self.bounds.size
        self.judging = Dense((inputs, *hidden[join:]), names[join:], batch_norm)
        self.head = _output_layer(hidden[-1], 1)

    def forward(self, obs: Any, actions: Tensor, batch_statistics: bool = False) -> Tensor:
        return self.judge(self.observe(obs, batch_statistics), actions, batch_statistics)

    def observe(self, obs: Any, batch_statistics: bool = False) -> Tensor:
        """Run the layers that come before the action input. Many candidate actions can share the result."""
        return self.observing(self.encoder(obs), batch_statistics)

    def judge(self, observed: Tensor, actions: Tensor, batch_statistics: bool = False) -> Tensor:
        joined = torch.cat([observed, self.bounds.normalized(actions)], 1)
        return self.head(self.judging(joined, batch_statistics))[:, 0]

    def second_layer(self) -> Tensor:
        """Return the weights that get the L2 penalty: the second hidden layer's, or the only layer's."""
        layers: list[Any] = [*self.observing.linears, *self.judging.linears]
        return layers[:2][-1].weight

    def plain(self) -> tuple[tuple[Layer, ...], tuple[Layer, ...]]:
        """Return the layers before and after the action input, for exporters. They take unscaled actions."""
        first, *others = self.judging.plain()
        weight = first.weight.copy()
        of_actions = weight[:, -self.bounds.size :]
        of_actions *= as_array(self.bounds.per_reach)
        first = replace(first, weight=weight, bias=first.bias - of_actions @ as_array(self.bounds.middle))
        return self.observing.plain(), (first, *others, *self.head.plain())


def _output_layer(inputs: int, outputs: int, bias: float = 0.0) -> Dense:
    layer = Dense((inputs, outputs), "linear")
    for parameter, middle in zip(layer.parameters(), (0.0, bias), strict=True):
        nn.init.uniform_(parameter, middle - _OUTPUT_WEIGHTS, middle + _OUTPUT_WEIGHTS)
    return layer
