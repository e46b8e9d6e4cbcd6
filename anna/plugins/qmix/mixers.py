"""Mixers combine agents' Q-values into a team Q-value. The input is (batch, agents), and 0 for the dead."""

import math
from functools import cache

import numpy as np
import torch
from gymnasium import Space
from torch import Tensor, nn
from torch.nn import functional

from anna import Observation
from anna.rl.networks.dense import Dense
from anna.rl.networks.encoder import Encoder

_CODE = 8  # the length of the vector that identifies an agent or a team
_REGIONS = 3  # a map is pooled to this many cells a side


class Sum(nn.Module):
    def forward(self, values: Tensor, state: Observation, teams: np.ndarray) -> Tensor:
        return values.sum(1)


class MonotonicMixer(nn.Module):
    """QMIX's mixer, ELU(q·|W1(s)| + b1(s))·|W2(s)| + V(s), which never falls when an agent's Q-value rises.

    Each row of W1 is computed from the state s and an encoding of the agent's index, and maps are pooled to a
    fixed size. So the same weights serve any team size and any map, as a curriculum needs.
    """

    def __init__(self, state_space: Space, width: int, hypernet_width: int) -> None:
        super().__init__()
        is_map = len(state_space.shape or ()) == 3
        self.encoder = _MapEncoder(state_space) if is_map else Encoder(state_space)
        features = self.encoder.outputs + _CODE
        self.w1_state = nn.Linear(features, hypernet_width)
        self.w1_slot = nn.Linear(_CODE, hypernet_width, bias=False)
        self.w1_out = nn.Linear(hypernet_width, width)
        self.b1 = nn.Linear(features, width)
        self.w2 = Dense((features, hypernet_width, width), ("relu", "linear"))
        self.v = Dense((features, width, 1), ("relu", "linear"))

    def forward(self, values: Tensor, state: Observation, teams: np.ndarray) -> Tensor:
        w1, b1, w2, v = self.weights_for(state, teams, values.shape[1])
        return (functional.elu(torch.bmm(values[:, None], w1)[:, 0] + b1) * w2).sum(1) + v

    def weights_for(self, state: Observation, teams: np.ndarray, slots: int) -> tuple[Tensor, ...]:
        """Return the mixing network's |W1|, b1, |W2| and V for each state."""
        seen = self.encoder(state)
        features = torch.cat([seen, _codes(_CODE)[teams % _CODE].to(seen.device)], 1)
        by_slot = self.w1_state(features)[:, None] + self.w1_slot(_codes(slots).to(seen.device))
        w1 = self.w1_out(by_slot.relu_()).abs()
        return w1, self.b1(features), self.w2(features).abs(), self.v(features)[:, 0]


class _MapEncoder(nn.Module):
    def __init__(self, space: Space) -> None:
        super().__init__()
        first, _, last = space.shape or ()
        self._channels_last = last <= first
        self._scale = 1 / 255 if space.dtype == np.uint8 else 1.0
        self.fine = nn.Conv2d(min(first, last), 8, 3, stride=2, padding=1)
        self.coarse = nn.Conv2d(8, 8, 3, stride=2, padding=1)
        self.outputs = 8 * _REGIONS**2

    def forward(self, state: np.ndarray) -> Tensor:
        x = torch.as_tensor(state, dtype=torch.float32, device=self.fine.weight.device) * self._scale
        x = x.permute(0, 3, 1, 2) if self._channels_last else x
        return functional.adaptive_avg_pool2d(self.coarse(self.fine(x).relu_()).relu_(), _REGIONS).flatten(1)


@cache
def _codes(count: int) -> Tensor:
    """Return cosine encodings of `count` relative positions, which keep their meaning as a team grows."""
    return torch.cos(math.pi * torch.outer((torch.arange(count) + 0.5) / count, torch.arange(_CODE)))
