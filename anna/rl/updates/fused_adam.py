"""An Adam optimiser that computes the gradients of a loss and applies them with torch's fused kernel."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from anna.rl.errors import NotFiniteError


class FusedAdam:
    """An optimiser with the same steps as `torch.optim.Adam`. `lr` may be changed at any time.

    Gradients are computed for `parameters` alone and never stored in `grad`. With small batches, zeroing and
    accumulating `grad` would cost as much as the layers themselves.
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        lr: float,
        eps: float = 1e-8,
        max_grad_norm: float | None = None,
    ) -> None:
        self.lr = lr
        self._eps = eps
        self._max_grad_norm = max_grad_norm or math.inf
        self._parameters: list[Tensor] = list(parameters)
        self._means = [torch.zeros_like(each) for each in self._parameters]
        self._squares = [torch.zeros_like(each) for each in self._parameters]
        self._steps = torch.zeros((), device=self._parameters[0].device)

    def descend(self, loss: Tensor, slope: Tensor | None = None) -> None:
        """Take one step to reduce `loss`. If `loss` is not a scalar, `slope` gives the gradient at it."""
        found = torch.autograd.grad(loss, self._parameters, slope)
        gradients = [
            # The fused kernel needs each gradient to have the same strides as its parameter.
            gradient if gradient.stride() == each.stride() else torch.empty_like(each).copy_(gradient)
            for gradient, each in zip(found, self._parameters, strict=True)
        ]
        length = math.hypot(*torch.stack(torch._foreach_norm(gradients)).tolist())
        if not math.isfinite(length):  # caught before the step, so the weights are still sound
            raise NotFiniteError
        if length > self._max_grad_norm:
            torch._foreach_mul_(gradients, self._max_grad_norm / length)
        with torch.no_grad():
            steps = [self._steps.add_(1)] * len(gradients)
            torch._fused_adam_(
                *(self._parameters, gradients, self._means, self._squares, [], steps),
                lr=self.lr,
                beta1=0.9,
                beta2=0.999,
                weight_decay=0.0,
                eps=self._eps,
                amsgrad=False,
                maximize=False,
            )

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self._steps, "means": self._means, "squares": self._squares}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        saved = [state["steps"], *state["means"], *state["squares"]]
        for own, other in zip([self._steps, *self._means, *self._squares], saved, strict=True):
            own.copy_(other)
