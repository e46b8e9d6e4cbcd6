"""Dense layers whose weights far outnumber a batch's values, as after convolutions."""

from collections.abc import Sequence

from torch import Tensor

from anna.core.exports.feed_forward import Activation
from anna.rl.networks.dense import FUNCTIONS, Dense


class WideDense(Dense):
    """A `Dense` that multiplies with the weights on the left, which is faster for a small batch on a CPU."""

    def __init__(self, sizes: Sequence[int], activation: Activation) -> None:
        super().__init__(sizes, activation)
        self._activate = FUNCTIONS[activation]

    def forward(self, x: Tensor, batch_statistics: bool = False, *, skip: int = 0) -> Tensor:
        """Return the last layer's outputs, without computing the first `skip` of them."""
        columns = x.T
        for layer in self.linears:
            weight, bias = layer.weight, layer.bias
            if skip and layer is self.linears[-1]:
                weight, bias = weight[skip:], bias[skip:]
            columns = self._activate(bias[:, None].addmm(weight, columns))
        return columns.T

    __call__ = forward
