"""A sum tree, which samples a batch of indices in proportion to their weights."""

import numpy as np

_FAN = 32  # children per node. Each level costs a few NumPy calls whatever its width, so wide is faster.


class SumTree:
    """A sum tree of weights, all 0 at first. Sums are recomputed, never adjusted, so they cannot drift."""

    def __init__(self, size: int) -> None:
        self._sums: list[np.ndarray] = []  # from the leaves up, with a row for each parent
        while not self._sums or size > 1:
            size = -(-size // _FAN)
            self._sums.append(np.zeros((size, _FAN)))
        self._least = [np.full_like(level, np.inf) for level in self._sums]
        self.weights = self._sums[0].ravel()

    @property
    def total(self) -> float:
        return float(self._sums[-1].sum())

    @property
    def least(self) -> float:
        """The smallest weight above 0."""
        return float(self._least[-1].min())

    def set(self, indices: np.ndarray, weights: np.ndarray | float) -> None:
        self.weights[indices] = weights
        leaves = self.weights[indices]
        self._least[0].ravel()[indices] = np.where(leaves > 0, leaves, np.inf)
        for level in range(1, len(self._sums)):
            indices = indices // _FAN
            if len(indices) > 4 * _FAN:
                indices = np.unique(indices)
            self._sums[level].ravel()[indices] = self._sums[level - 1][indices].sum(1)
            self._least[level].ravel()[indices] = self._least[level - 1][indices].min(1)

    def find(self, shares: np.ndarray) -> np.ndarray:
        """Return the index at which the cumulative weight passes each fraction of the total in `shares`."""
        rows = np.arange(len(shares))
        nodes = np.zeros(len(shares), np.int64)
        marks = shares * self.total
        for level in reversed(self._sums):
            children = level[nodes]
            ends = children.cumsum(1)
            marks = marks.clip(0, np.nextafter(ends[:, -1], 0))  # rounding may overshoot the node's sum
            child = (ends > marks[:, None]).argmax(1)
            marks -= ends[rows, child] - children[rows, child]
            nodes = nodes * _FAN + child
        return nodes

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Sample `count` indices by weight, one from each of `count` equal slices of the total weight."""
        return self.find((np.arange(count) + rng.random(count)) / count)
