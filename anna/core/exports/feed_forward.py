"""A policy as plain arrays, which an algorithm hands to exporters.

Each part of the observation passes through its own layers. The results are flattened, concatenated in order
and passed through the trunk (the shared layers), and the head turns the trunk's outputs into an action.
With memory, the trunk's input ends with the state of a recurrent cell that reads the rest of that input.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Activation = Literal["linear", "relu", "tanh", "elu", "leaky_relu", "gelu", "silu", "softplus", "sigmoid"]


@dataclass(frozen=True)
class Layer:
    """A dense layer if `weight` is (out, in), or an unpadded convolution if (out, in, height, width).

    Images flatten with their channels first. Fold batch norm, and anything else linear, into the weights.
    """

    weight: np.ndarray
    bias: np.ndarray
    activation: Activation = "linear"
    stride: int = 1


@dataclass(frozen=True, kw_only=True)
class Part:
    """One input of the network: the whole observation, or one key of a dict. Discrete values are one-hot."""

    key: str | None = None
    scale: float = 1.0  # multiplies the input first, such as 1/255 for an image
    channels_last: bool = False  # the scene gives (height, width, channels), which is transposed first
    layers: tuple[Layer, ...] = ()


@dataclass(frozen=True)
class Choices:
    """A head for discrete actions: one output scores each option, and greedy play takes the highest.

    `sizes` has each action's number of options. Sampling uses softmax, or epsilon-greedy with `epsilon`.
    """

    sizes: tuple[int, ...]
    epsilon: float | None = None


@dataclass(frozen=True)
class Switches:
    """A head for multi-binary actions: each output is the logit of one on/off action."""


@dataclass(frozen=True, kw_only=True)
class Values:
    """A head for continuous actions. Sampling adds Gaussian noise of deviation `std` to the outputs.

    The result is clipped to the bounds or, with `squash`, passed through tanh and scaled to them.
    """

    low: np.ndarray
    high: np.ndarray
    squash: bool = False
    std: np.ndarray | None = None  # None: sampling gives the greedy action
    log_std: Layer | None = None  # replaces `std`: reads the last trunk layer's input; clipped to -20..2


@dataclass(frozen=True, kw_only=True)
class Nearest:
    """A Wolpertinger head: a critic picks the best of the `count` action points nearest to a proposal.

    `proposal` turns the trunk's outputs into a point. The critic runs `observing` on the trunk's input, then
    `judging` on that result concatenated with one candidate point, which gives the candidate's score.
    """

    proposal: Values
    points: np.ndarray  # (actions, dimensions)
    count: int
    observing: tuple[Layer, ...]
    judging: tuple[Layer, ...]
    plays_index: bool  # the action is the chosen point's index, not its coordinates


Head = Choices | Switches | Values | Nearest


@dataclass(frozen=True, kw_only=True)
class Memory:
    """A gated recurrent unit, as `torch.nn.GRUCell` computes it. Its state is zero when an episode begins.

    Both layers are linear, and give the reset gate, the update gate and the new state, in that order.
    """

    sensing: Layer  # reads the observation's features
    recalling: Layer  # reads the state

    @property
    def size(self) -> int:
        return self.recalling.weight.shape[1]


@dataclass(frozen=True, kw_only=True)
class FeedForward:
    parts: tuple[Part, ...] = (Part(),)
    trunk: tuple[Layer, ...]
    head: Head
    masked: bool = False  # the head obeys the observation's `action_mask`
    memory: Memory | None = None
