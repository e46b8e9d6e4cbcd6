"""Ties a dense network's weights under a scene's symmetries, so that it learns all rotations at once.

Hidden units come in blocks with one unit per symmetry, and each symmetry permutes the units of a block.
Weights that a symmetry maps onto each other start equal and get equal gradients, so the network costs no more
to run than an ordinary one. Biases are not tied, so it can still prefer a direction.
"""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from anna.core.scene import Symmetry
from anna.rl.networks.q_network import QNetwork

log = logging.getLogger(__name__)


class Ties:
    def __init__(self, network: QNetwork) -> None:
        self._network = network
        self._hooks: list[torch.utils.hooks.RemovableHandle] = []

    def follow(self, symmetries: Sequence[Symmetry]) -> bool:
        """Tie the network's weights under `symmetries` from now on. Return whether any weight changed."""
        while self._hooks:
            self._hooks.pop().remove()
        network, count = self._network, len(symmetries)
        if count < 2:
            log.info("No weights are shared: the scene declares no symmetries.")
            return False
        last = network.advantage.linears[0]
        if network.encoder.convolves or any(width % count for width in self._widths()):
            log.info("No weights are shared: that takes dense layers whose widths divide by %d.", count)
            return False
        products = _products(symmetries)
        inputs = np.stack([each.observation for each in symmetries])
        changed = False
        for layer in network.hidden.linears:
            outputs = _in_blocks(products, layer.out_features)
            changed |= self._tie(layer, outputs, inputs)
            inputs = outputs
        inputs = _in_blocks(products, last.in_features)
        changed |= self._tie(last, np.stack([each.actions for each in symmetries]), inputs)
        if network.value is not None:
            changed |= self._tie(network.value.linears[0], np.zeros((count, 1), int), inputs)
        return changed

    def _widths(self) -> list[int]:
        network = self._network
        return [each.in_features for each in (*network.hidden.linears[1:], *network.advantage.linears)]

    def _tie(self, layer: nn.Linear, outputs: np.ndarray, inputs: np.ndarray) -> bool:
        """Tie one layer's weights. `outputs` and `inputs` hold each symmetry's permutation of its units."""
        weight = layer.weight
        images = outputs[:, :, None] * inputs.shape[1] + inputs[:, None]
        leaders = torch.as_tensor(images.min(0).ravel(), device=weight.device)

        def pool(gradient: Tensor) -> Tensor:
            sums = gradient.new_zeros(len(leaders)).index_add_(0, leaders, gradient.flatten())
            return sums.index_select(0, leaders).view_as(weight) / len(outputs)

        self._hooks.append(weight.register_hook(pool))
        tied = weight.data.flatten()[leaders].view_as(weight)
        changed = not torch.equal(tied, weight)
        weight.data.copy_(tied)
        return changed


def _products(symmetries: Sequence[Symmetry]) -> np.ndarray:
    """Return the group's multiplication table: for two symmetries, the index of their composition."""
    places = {each.observation.tobytes(): index for index, each in enumerate(symmetries)}
    return np.array(
        [[places[a.observation[b.observation].tobytes()] for b in symmetries] for a in symmetries]
    )


def _in_blocks(products: np.ndarray, width: int) -> np.ndarray:
    units = np.arange(width)
    within = units % len(products)
    return units - within + products[:, within]
