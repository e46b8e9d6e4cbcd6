"""All the labelled positions so far, at about 500 bytes each on 9x9."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anna_go.labelling.analysis import Analysis
from anna_go.learning.planes import pack, symmetries, unpack

_OWNERSHIP_STEPS = 127


class Batch(NamedTuple):
    planes: Tensor
    policy: Tensor
    win_rate: Tensor
    lead: Tensor
    ownership: Tensor


class Examples:
    def __init__(self, size: int) -> None:
        self._size = size
        self._count = 0
        self._columns: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return self._count

    def add(self, planes: np.ndarray, analyses: Sequence[Analysis]) -> None:
        bits, komis = pack(planes)
        ownership = np.array([each.ownership for each in analyses]) * _OWNERSHIP_STEPS
        rows = {
            "bits": bits,
            "komi": komis,
            "policy": np.array([each.policy for each in analyses], np.float16),
            "win_rate": np.array([each.win_rate for each in analyses], np.float32),
            "lead": np.array([each.lead for each in analyses], np.float32),
            "ownership": ownership.round().astype(np.int8),
        }
        end = self._count + len(planes)
        for name, new in rows.items():
            column = self._columns.get(name, new[:0])
            if len(column) < end:
                column = self._columns[name] = np.resize(column, (end + end // 2, *new.shape[1:]))
            column[self._count : end] = new
        self._count = end

    def sample(self, count: int, rng: np.random.Generator) -> Batch:
        """Draw examples, each under a random symmetry. Newer examples, seen less so far, are likelier."""
        rows = (self._count * np.sqrt(rng.random(count))).astype(int)
        drawn = {name: column[rows] for name, column in self._columns.items()}
        planes = torch.from_numpy(unpack(drawn["bits"], drawn["komi"], self._size))
        moves = torch.from_numpy(rng.choice(symmetries(self._size), count))
        points = moves[:, :-1]
        return Batch(
            planes.flatten(2).gather(2, points[:, None].expand(-1, planes.shape[1], -1)).view_as(planes),
            torch.from_numpy(drawn["policy"]).float().gather(1, moves),
            torch.from_numpy(drawn["win_rate"]),
            torch.from_numpy(drawn["lead"]),
            torch.from_numpy(drawn["ownership"]).gather(1, points) / _OWNERSHIP_STEPS,
        )

    def state(self) -> dict[str, Tensor]:
        return {name: torch.from_numpy(column[: self._count]) for name, column in self._columns.items()}

    def load(self, state: Mapping[str, Tensor]) -> None:
        self._columns = {name: column.numpy().copy() for name, column in state.items()}
        self._count = len(self._columns.get("bits", ()))
