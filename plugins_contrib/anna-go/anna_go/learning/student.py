"""Chooses moves from the network's outputs alone, with no search."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import max_pool2d, pad

from anna_go.learning.network import Network, Opinion, legal_moves
from anna_go.learning.planes import OWN_AREA, OWN_EYES, THEIRS, symmetries

_TEMPERATURE = 0.8
_SURELY_OWN = 1.0  # a logit: about three chances in four
_PREFERRED = 100.0
_ROWS_AT_ONCE = 32


class Student:
    """A network as a policy. With `rng` it samples. With `all_views` it averages the board's 8 symmetries."""

    needs = "observation"

    def __init__(
        self, network: Network, rng: np.random.Generator | None = None, *, all_views: bool = False
    ) -> None:
        self._network, self._rng, self._all_views = network, rng, all_views

    def act(self, obs: np.ndarray, starts: np.ndarray | None = None) -> np.ndarray:
        return self.decide(obs)[0]

    @torch.inference_mode()
    def decide(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a move for each position, and the predicted lead of the side to move."""
        planes = torch.tensor(obs, dtype=torch.float32)
        opinion = self._averaged(planes) if self._all_views else self._network(planes)
        scores = opinion.moves
        if self._rng:
            scores = scores / _TEMPERATURE + torch.from_numpy(self._rng.gumbel(size=scores.shape))
        return choose(planes, scores, opinion.ownership).numpy(), opinion.lead.numpy()

    def _averaged(self, planes: Tensor) -> Opinion:
        if len(planes) > _ROWS_AT_ONCE:
            parts = map(self._averaged, planes.split(_ROWS_AT_ONCE))
            return Opinion(*map(torch.cat, zip(*parts, strict=True)))
        views = torch.from_numpy(symmetries(planes.shape[-1]))
        turned = planes.flatten(2)[:, :, views[:, :-1]].transpose(1, 2).reshape(-1, *planes.shape[1:])
        moves, win, lead, ownership = (each.unflatten(0, (-1, len(views))) for each in self._network(turned))
        back = views.argsort().expand_as(moves)
        upright = moves.gather(2, back), win, lead, ownership.gather(2, back[:, :, :-1])
        return Opinion(*(each.mean(1) for each in upright))


def choose(planes: Tensor, scores: Tensor, ownership: Tensor) -> Tensor:
    """Return the legal move with the best score, with two exceptions that area scoring calls for.

    The student never fills its own eye. Dead stones count as alive, so it also does not pass while a point
    that it predicts to own would not be counted for it. It plays there, first beside enemy stones.
    """
    allowed = legal_moves(planes) & ~_on(planes[:, OWN_EYES])
    best = scores.masked_fill(~allowed, -torch.inf).argmax(1)
    unsettled = allowed & _on(ownership > _SURELY_OWN) & ~_on(planes[:, OWN_AREA])
    near_theirs = _on(max_pool2d(planes[:, THEIRS], 3, stride=1, padding=1))
    settling = (scores + _PREFERRED * near_theirs).masked_fill(~unsettled, -torch.inf).argmax(1)
    return torch.where((best == scores.shape[1] - 1) & unsettled.any(1), settling, best)


def _on(plane: Tensor) -> Tensor:
    """Turn a plane into a mask of moves, in which the pass is False."""
    return pad(plane.flatten(1) > 0, (0, 1))
