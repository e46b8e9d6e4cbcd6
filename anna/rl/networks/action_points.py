"""Discrete actions as points in a continuous space, and Wolpertinger's choice among them."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from anna.rl.errors import NotFiniteError
from anna.rl.networks.ddpg_networks import Critic

_MOST_TREE_DIMENSIONS = 12  # above this, a k-d tree visits most of its points anyway
_DISTANCES_AT_ONCE = 2**24
_CANDIDATES_AT_ONCE = 2**13  # in one pass of the critic


def grid_side(count: int, dimensions: int) -> int:
    return round(count ** (1 / dimensions))


def grid(low: np.ndarray, high: np.ndarray, side: int) -> np.ndarray:
    """Return a grid of points with `side` evenly spaced values on each axis of a box, ends included."""
    axes = np.linspace(low.ravel(), high.ravel(), side, axis=1).astype(np.float32)
    return np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1).reshape(-1, len(axes))


class ActionPoints:
    """Discrete actions embedded as points. An action is identified by its row in `points`."""

    def __init__(self, points: np.ndarray, neighbours: int) -> None:
        self.points = np.ascontiguousarray(points, np.float32)
        self.neighbours = min(neighbours, len(points))
        self.box = spaces.Box(self.points.min(0), self.points.max(0))

    def nearest(self, proposals: np.ndarray) -> np.ndarray:
        """Return, for each proposal, the indices of the `neighbours` nearest points by Euclidean distance."""
        count, dimensions = self.points.shape
        if self.neighbours == count:
            return np.broadcast_to(np.arange(count), (len(proposals), count))
        if dimensions <= _MOST_TREE_DIMENSIONS:
            return self._tree.query(proposals, self.neighbours)[1].reshape(len(proposals), -1)
        points, parts = torch.from_numpy(self.points), max(1, _DISTANCES_AT_ONCE // count)
        found = [
            torch.cdist(part, points).topk(self.neighbours, largest=False).indices
            for part in torch.as_tensor(proposals, dtype=torch.float32).split(parts)
        ]
        return torch.cat(found).numpy()

    @torch.no_grad()
    def best(self, critic: Critic, observed: Tensor, proposals: np.ndarray) -> np.ndarray:
        """Return, for each proposal, the index of the nearby action with the highest Q-value."""
        if not np.isfinite(proposals).all():
            raise NotFiniteError
        near = self.nearest(proposals)
        if self.neighbours == 1:
            return near[:, 0]
        values = np.empty(near.size, np.float32)
        for start in range(0, near.size, _CANDIDATES_AT_ONCE):
            pairs = np.arange(start, min(near.size, start + _CANDIDATES_AT_ONCE))
            rows, columns = np.divmod(pairs, self.neighbours)
            seen = observed.index_select(0, torch.as_tensor(rows, device=observed.device))
            points = torch.as_tensor(self.points[near[rows, columns]], device=observed.device)
            values[pairs] = critic.judge(seen, points).numpy(force=True)
        return near[np.arange(len(near)), values.reshape(near.shape).argmax(1)]

    def choose(self, critic: Critic, observed: Tensor, proposals: Tensor) -> Tensor:
        numbers = self.best(critic, observed, proposals.numpy(force=True))
        return torch.as_tensor(self.points[numbers], device=proposals.device)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, balanced_tree=False)
