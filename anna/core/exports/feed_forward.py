"""A policy without memory as plain arrays: what learners hand to exporters.

Each part of the observation passes through its own layers. The results are flattened, joined in order and
passed through the trunk, and the head turns the trunk's outputs into an action.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Activation = Literal["linear", "relu", "tanh", "elu", "leaky_relu", "gelu", "silu", "softplus", "sigmoid"]


@dataclass(frozen=True)
class Layer:
    """Dense if `weight` is (out, in). An unpadded convolution if it is (out, in, height, width).

    Images flatten with their channels first. Fold batch norm, and anything else linear, into the weights.
    """

    weight: np.ndarray
    bias: np.ndarray
    activation: Activation = "linear"
    stride: int = 1


@dataclass(frozen=True, kw_only=True)
class Part:
    """The whole observation, or one key of a dict. Discrete values enter one-hot."""

    key: str | None = None
    scale: float = 1.0  # multiplies the values first, as 1/255 does an image's
    channels_last: bool = False  # the scene gives (height, width, channels), which is transposed first
    layers: tuple[Layer, ...] = ()


@dataclass(frozen=True)
class Choices:
    """The outputs score the options of each discrete action in turn. Greedy play takes the highest.

    Sampling draws from their softmax; with `epsilon`, it is greedy but for that share of uniform draws.
    """

    sizes: tuple[int, ...]
    epsilon: float | None = None


@dataclass(frozen=True)
class Switches:
    """One logit for each binary action."""


@dataclass(frozen=True, kw_only=True)
class Values:
    """Continuous actions. Sampling first adds Gaussian noise with the deviation `std` to the outputs.

    The result is clipped to the bounds, or with `squash` stretched over them through tanh.
    """

    low: np.ndarray
    high: np.ndarray
    squash: bool = False
    std: np.ndarray | None = None  # None: sampling gives the greedy action
    log_std: Layer | None = None  # in place of `std`: beside the trunk's last layer, within -20 to 2


@dataclass(frozen=True, kw_only=True)
class Nearest:
    """A critic picks among the `count` points that lie nearest to what `proposal` makes of the outputs.

    `observing` runs on the joined parts; `judging` runs on its result followed by one point, and scores it.
    """

    proposal: Values
    points: np.ndarray  # (actions, dimensions)
    count: int
    observing: tuple[Layer, ...]
    judging: tuple[Layer, ...]
    plays_index: bool  # the action is the point's number, and not the point itself


Head = Choices | Switches | Values | Nearest


@dataclass(frozen=True, kw_only=True)
class FeedForward:
    parts: tuple[Part, ...] = (Part(),)
    trunk: tuple[Layer, ...]
    head: Head
