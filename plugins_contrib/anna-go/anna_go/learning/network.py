"""The student's network: a small residual tower with global pooling, and no normalisation."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from anna_go.learning.planes import LEGAL, PLANES

POINTS_PER_UNIT = 20  # of the lead, as the network gives it
_NEVER = -1e4


class Opinion(NamedTuple):
    """The network's outputs, from the side to move. All but the lead are logits."""

    moves: Tensor
    win: Tensor
    lead: Tensor
    ownership: Tensor


class _Block(nn.Module):
    def __init__(self, channels: int, *, pools: bool) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.pooled = nn.Linear(channels, channels) if pools else None
        nn.init.kaiming_normal_(self.first.weight)
        nn.init.zeros_(self.second.weight)  # each block starts as the identity

    def forward(self, trunk: Tensor) -> Tensor:
        active = relu(trunk)
        inner = self.first(active)
        if self.pooled:
            inner = inner + self.pooled(active.mean((2, 3)))[:, :, None, None]
        return trunk + self.second(relu(inner, inplace=True))


class Network(nn.Module):
    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(PLANES, channels, 3, padding=1)
        self.tower = nn.Sequential(*(_Block(channels, pools=index % 2 == 1) for index in range(blocks)))
        self.by_point = nn.Linear(channels, 2)  # the move, the owner
        self.by_board = nn.Sequential(  # the pass, the win, the lead
            nn.Linear(channels, 2 * channels), nn.ReLU(), nn.Linear(2 * channels, 3)
        )

    def forward(self, planes: Tensor) -> Opinion:
        trunk = relu(self.tower(self.stem(planes.contiguous(memory_format=torch.channels_last))))
        features = trunk.permute(0, 2, 3, 1).flatten(1, 2)
        stones, ownership = self.by_point(features).unbind(2)
        passing, win, lead = self.by_board(features.mean(1)).unbind(1)
        moves = torch.cat([stones, passing[:, None]], 1).masked_fill(~legal_moves(planes), _NEVER)
        return Opinion(moves, win, lead * POINTS_PER_UNIT, ownership)


def legal_moves(planes: Tensor) -> Tensor:
    return pad(planes[:, LEGAL].flatten(1), (0, 1), value=1) > 0
