"""An Adam optimiser that keeps all of a network's weights in one flat vector."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

_BETAS = (0.9, 0.999)


class FlatAdam:
    """An optimiser with the same steps and the same saved state as `torch.optim.Adam`.

    Weights and gradients become views of two vectors, so a step is a handful of operations however many
    layers there are. Torch's optimisers also import its compiler, which costs every command a second.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, eps: float) -> None:
        self.lr = lr
        self._eps = eps
        self._parameters = list(parameters)
        self.weights = nn.utils.parameters_to_vector(self._parameters).detach()
        self.gradient = torch.zeros_like(self.weights)
        self._mean = torch.zeros_like(self.weights)
        self._square = torch.zeros_like(self.weights)
        self._steps = 0
        for parameter, (weights, gradient) in zip(
            self._parameters, self._views(self.weights, self.gradient), strict=True
        ):
            parameter.data, parameter.grad = weights, gradient

    def step(self) -> None:
        self._steps += 1
        mean_bias, square_bias = (1 - beta**self._steps for beta in _BETAS)
        self._mean.lerp_(self.gradient, 1 - _BETAS[0])
        self._square.lerp_(self.gradient.square(), 1 - _BETAS[1])
        spread = self._square.sqrt().div_(math.sqrt(square_bias)).add_(self._eps)
        self.weights.addcdiv_(self._mean, spread, value=-self.lr / mean_bias)

    def forget(self) -> None:
        """Drop the running moments, for a loss of another kind."""
        self._mean.zero_()
        self._square.zero_()
        self._steps = 0

    def state_dict(self) -> dict[str, Any]:
        state = {
            index: {"step": torch.tensor(float(self._steps)), "exp_avg": mean, "exp_avg_sq": square}
            for index, (mean, square) in enumerate(self._views(self._mean.clone(), self._square.clone()))
        }
        group = {"lr": self.lr, "betas": _BETAS, "eps": self._eps, "weight_decay": 0, "params": list(state)}
        return {"state": state, "param_groups": [group]}

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        for index, (mean, square) in enumerate(self._views(self._mean, self._square)):
            mean.copy_(saved["state"][index]["exp_avg"])
            square.copy_(saved["state"][index]["exp_avg_sq"])
        self._steps = int(saved["state"][0]["step"])

    def _views(self, *vectors: Tensor) -> Iterator[list[Tensor]]:
        start = 0
        for parameter in self._parameters:
            yield [vector[start : start + parameter.numel()].view_as(parameter) for vector in vectors]
            start += parameter.numel()
