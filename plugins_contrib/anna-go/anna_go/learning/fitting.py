"""Fitting a network to labels: Muon for the tower's kernels, Adam for the rest, and a running average."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, huber_loss

from anna_go.learning.examples import Batch
from anna_go.learning.network import POINTS_PER_UNIT, Network, Opinion, legal_moves

_LOSS_WEIGHTS = {"policy": 1.0, "win": 0.3, "lead": 0.5, "ownership": 1.5}
_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.04
_ADAM_SHARE = 0.4  # of the learning rate
_WARM_UP_UPDATES = 30
_LONGEST_AVERAGE = 200  # updates


def losses(opinion: Opinion, batch: Batch) -> dict[str, Tensor]:
    return {
        "policy": -(batch.policy * legal_moves(batch.planes) * opinion.moves.log_softmax(1)).sum(1).mean(),
        "win": binary_cross_entropy_with_logits(opinion.win, batch.win_rate),
        "lead": huber_loss(opinion.lead / POINTS_PER_UNIT, batch.lead / POINTS_PER_UNIT, delta=0.5),
        "ownership": binary_cross_entropy_with_logits(opinion.ownership, (batch.ownership + 1) / 2),
    }


def orthogonalised(matrices: Tensor) -> Tensor:
    """Each wide matrix with its singular values brought near 1, by Muon's Newton-Schulz iteration.

    torch's own Muon takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = 3.4445 * matrices + (2.0315 * gram @ gram - 4.775 * gram) @ matrices
    return matrices


class Fitter:
    """Trains a network. Play with `average`, a running average of the weights that is less noisy."""

    def __init__(self, network: Network) -> None:
        self.average = deepcopy(network).requires_grad_(False)
        self._network = deepcopy(network)
        self._kernels: list[Tensor] = [each for each in self._network.tower.parameters() if each.ndim == 4]
        others = [each for each in self._network.parameters() if all(each is not k for k in self._kernels)]
        self._adam = torch.optim.Adam(others, betas=(_MOMENTUM, 0.99), fused=True)
        self._momentum = torch.zeros_like(torch.stack(self._kernels).flatten(2))
        self._updates = 0

    def update(self, batch: Batch, rate: float) -> dict[str, float]:
        self._updates += 1
        rate *= min(1, self._updates / _WARM_UP_UPDATES)
        parts = losses(self._network(batch.planes), batch)
        self._network.zero_grad()
        torch.stack([_LOSS_WEIGHTS[name] * part for name, part in parts.items()]).sum().backward()
        self._adam.param_groups[0]["lr"] = _ADAM_SHARE * rate
        self._adam.step()
        self._step_kernels(rate)
        self._follow()
        return {f"{name}_loss": part.item() for name, part in parts.items()}

    @torch.no_grad()
    def _step_kernels(self, rate: float) -> None:
        gradients = torch.stack([each.grad.flatten(1) for each in self._kernels if each.grad is not None])
        self._momentum.lerp_(gradients, 1 - _MOMENTUM)
        steps = orthogonalised(gradients.lerp(self._momentum, _MOMENTUM))
        for kernel, step in zip(self._kernels, steps, strict=True):
            kernel.mul_(1 - rate * _WEIGHT_DECAY).sub_(step.view_as(kernel), alpha=rate)

    @torch.no_grad()
    def _follow(self) -> None:
        span = min(1 + self._updates / 20, _LONGEST_AVERAGE)
        for averaged, latest in zip(self.average.parameters(), self._network.parameters(), strict=True):
            averaged.lerp_(latest, 1 / span)

    def state(self) -> dict[str, Any]:
        parts = {"network": self._network, "average": self.average, "adam": self._adam}
        return {name: part.state_dict() for name, part in parts.items()} | {  # type: ignore[attr-defined]
            "momentum": self._momentum,
            "updates": self._updates,
        }

    def load(self, state: Mapping[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self.average.load_state_dict(state["average"])
        self._adam.load_state_dict(state["adam"])
        self._momentum.copy_(state["momentum"])
        self._updates = state["updates"]
