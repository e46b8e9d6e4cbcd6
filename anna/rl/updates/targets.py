"""Target networks: lagging copies to bootstrap from."""

from copy import deepcopy
from typing import Generic, TypeVar

import torch
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


class Target(Generic[Network]):
    """A target network: a lagging copy of `online` and its buffers. Move `online` to its device first."""

    def __init__(self, online: Network) -> None:
        self.network = deepcopy(online).requires_grad_(False)
        pairs = list(zip(_tensors(self.network), _tensors(online), strict=True))
        self._own = [own for own, _ in pairs if own.is_floating_point()]
        self._online = [other for own, other in pairs if own.is_floating_point()]
        self._whole_numbers = [(own, other) for own, other in pairs if not own.is_floating_point()]

    def follow(self, tau: float = 1.0) -> None:
        """Move the target's weights the fraction `tau` of the way to the online weights. 1 copies them."""
        if tau == 1:
            torch._foreach_copy_(self._own, self._online)
        else:
            torch._foreach_lerp_(self._own, self._online, tau)
        for own, other in self._whole_numbers:
            own.copy_(other)


def _tensors(network: nn.Module) -> list[torch.Tensor]:
    """Return a network's weights and buffers. A shared tensor appears once."""
    return [each.detach() for each in dict.fromkeys(network.state_dict(keep_vars=True).values())]
