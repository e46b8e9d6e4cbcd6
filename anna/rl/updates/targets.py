"""Target networks: lagging copies to bootstrap from."""

from copy import deepcopy
from typing import Generic, TypeVar

import torch
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


class Target(Generic[Network]):
    """`network` follows `online`, running statistics included. Make it once `online` is on its device."""

    def __init__(self, online: Network) -> None:
        self.network = deepcopy(online).requires_grad_(False)
        pairs = list(zip(_tensors(self.network), _tensors(online), strict=True))
        self._own = [own for own, _ in pairs if own.is_floating_point()]
        self._online = [other for own, other in pairs if own.is_floating_point()]
        self._whole_numbers = [(own, other) for own, other in pairs if not own.is_floating_point()]

    def follow(self, tau: float = 1.0) -> None:
        """Move the share `tau` of the way. 1 is a hard copy."""
        if tau == 1:
            torch._foreach_copy_(self._own, self._online)
        else:
            torch._foreach_lerp_(self._own, self._online, tau)
        for own, other in self._whole_numbers:
            own.copy_(other)


def _tensors(network: nn.Module) -> list[torch.Tensor]:
    """Each once, even where parts of the network share it."""
    return [each.detach() for each in dict.fromkeys(network.state_dict(keep_vars=True).values())]
