"""A stack of dense layers, with batch norm if wanted."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from anna.core.exports.feed_forward import Activation, Layer

FUNCTIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "linear": lambda x: x,
    "relu": torch.relu_,
    "tanh": torch.tanh_,
    "elu": functional.elu,
    "leaky_relu": functional.leaky_relu,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "softplus": functional.softplus,
    "sigmoid": torch.sigmoid_,
}

_NORM_DECAY = 0.95


def as_array(tensor: Tensor) -> np.ndarray:
    return tensor.numpy(force=True).copy()


class Dense(nn.Module):
    """A stack of dense layers. `sizes[0]` is the input size. Optional batch norm precedes each activation.

    `train()` and `eval()` change nothing: only a call with `batch_statistics` uses and records the batch's
    own statistics, so acting on one observation is always safe.
    """

    def __init__(
        self, sizes: Sequence[int], activation: Activation | Sequence[Activation], batch_norm: bool = False
    ) -> None:
        super().__init__()
        self.outputs = sizes[-1]
        linears = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes)]
        norms = [nn.BatchNorm1d(size, momentum=1 - _NORM_DECAY) for size in sizes[1:] if batch_norm]
        self.linears: Any = nn.ModuleList(linears)
        self.norms = nn.ModuleList(norms)
        names: list[Any] = [activation] * len(linears) if isinstance(activation, str) else list(activation)
        # Cache the layers in tuples, since `nn.Module` attribute lookups take longer than small layers do.
        self._layers = [
            (linear.weight, linear.bias, norms[index] if norms else None, name)
            for index, (linear, name) in enumerate(zip(linears, names, strict=True))
        ]

    def forward(self, x: Tensor, batch_statistics: bool = False) -> Tensor:
        for weight, bias, norm, activation in self._layers:
            x = functional.linear(x, weight, bias)
            if norm is not None:
                running = norm.running_mean, norm.running_var
                x = functional.batch_norm(
                    x, *running, norm.weight, norm.bias, batch_statistics, 1 - _NORM_DECAY
                )
            x = FUNCTIONS[activation](x)
        return x

    __call__ = forward  # skips the module's hooks, which are slow for small layers

    @torch.no_grad()
    def plain(self) -> tuple[Layer, ...]:
        """Return the layers as NumPy arrays for exporters, with batch norm folded into the weights."""
        layers = []
        for weight, bias, norm, activation in self._layers:
            gain, shift = torch.ones_like(bias), torch.zeros_like(bias)
            if norm is not None and norm.running_var is not None and norm.running_mean is not None:
                gain = norm.weight / (norm.running_var + norm.eps).sqrt()
                shift = norm.bias - gain * norm.running_mean
            layers.append(Layer(as_array(gain[:, None] * weight), as_array(gain * bias + shift), activation))
        return tuple(layers)
