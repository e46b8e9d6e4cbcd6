"""Exploration noise for continuous actions."""

import numpy as np


class Noise:
    """Ornstein-Uhlenbeck noise for each agent: x ← x − theta·x + sigma·N(0, 1). At theta 1 it is Gaussian."""

    def __init__(self, rows: int, size: int, theta: float = 1.0) -> None:
        self._theta = theta
        self._values = np.zeros((rows, size), np.float32)

    def draw(
        self, sigma: float, rng: np.random.Generator, starts: np.ndarray, rows: slice = slice(None)
    ) -> np.ndarray:
        """Return the next noise for the agents in `rows`. It restarts from 0 where `starts` is true."""
        values = self._values[rows]
        values[starts] = 0
        values *= 1 - self._theta
        values += sigma * rng.standard_normal(values.shape, np.float32)
        return values.copy()
