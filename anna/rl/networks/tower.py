"""Dense layers with a hand-written backward pass, since autograd doubles the cost of small layers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_aten = torch.ops.aten
_MINUS_ONE = torch.tensor(-1.0)


def _tanh(z: Tensor) -> Tensor:
    """Compute tanh in place as 2 sigmoid(2z) - 1. On a CPU, torch's tanh is slower than a layer's matmul."""
    return torch.add(_MINUS_ONE, z.add_(z).sigmoid_(), alpha=2, out=z)


# Each activation, and its backward function of (gradient, input). In-place tanh and ReLU get their output.
_PASSES: dict[type, tuple[Callable[[Tensor], Tensor], Callable[[Tensor, Tensor], Tensor]]] = {
    nn.Tanh: (_tanh, _aten.tanh_backward.default),
    nn.ReLU: (torch.relu_, lambda grad, y: _aten.threshold_backward.grad_input(grad, y, 0, grad_input=grad)),
    nn.ELU: (functional.elu, lambda grad, z: _aten.elu_backward(grad, 1, 1, 1, False, z)),
    nn.LeakyReLU: (functional.leaky_relu, lambda grad, z: _aten.leaky_relu_backward(grad, z, 0.01, False)),
    nn.GELU: (functional.gelu, _aten.gelu_backward.default),
    nn.SiLU: (functional.silu, _aten.silu_backward.default),
    nn.Identity: (lambda z: z, lambda grad, _: grad),
}


class _Layer(NamedTuple):
    weight: Tensor
    bias: Tensor  # as a column
    activate: Callable[[Tensor], Tensor]
    activate_backward: Callable[[Tensor, Tensor], Tensor]
    dense: nn.Linear


Trace = list[tuple[Tensor, Tensor]]
"""The input of each layer and of its activation, which a forward pass saves for the backward pass."""


class Tower:
    """The dense layers of an actor or a critic. Inside, the batch is the last axis, which is faster.

    It keeps views of the weights, so create it after any optimiser that moves them, such as `FlatAdam`.
    """

    def __init__(self, hidden: nn.Sequential, head: Any) -> None:
        modules: list[Any] = [*hidden, head, nn.Identity()]
        self.dense: list[nn.Linear] = modules[::2]
        self._layers = [
            _Layer(dense.weight.detach(), dense.bias.detach()[:, None], *_PASSES[type(then)], dense)
            for dense, then in zip(self.dense, modules[1::2], strict=True)
        ]

    def __call__(self, features: Tensor, trace: Trace | None = None) -> Tensor:
        """Run the layers on detached `features`. A `trace` records what `backward` needs."""
        x = features.T
        for layer in self._layers:
            z = torch.addmm(layer.bias, layer.weight, x)
            if trace is not None:
                trace.append((x, z))
            x = layer.activate(z)
        return x.T

    def backward(self, slope: Tensor, trace: Trace, *, to_features: bool) -> Tensor | None:
        """Backpropagate `slope`, overwriting each `grad`. With `to_features`, return the input's gradient."""
        grad = slope.T.float()
        for layer, (x, z) in zip(self._layers[::-1], trace[::-1], strict=True):
            grad = layer.activate_backward(grad, z)
            torch.mm(grad, x.T, out=layer.dense.weight.grad)
            torch.sum(grad, 1, out=layer.dense.bias.grad)
            if layer is self._layers[0] and not to_features:
                return None
            grad = layer.weight.T @ grad
        return grad.T
