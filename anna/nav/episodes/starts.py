"""Where each pilot's next episode begins."""

import numpy as np

from anna.nav.paths.routes import Routes


class Starts:
    """Each agent's next start and goal, sampled in advance because a whole batch is much cheaper."""

    def __init__(self, routes: Routes, seeds: np.ndarray) -> None:
        count = len(seeds)
        self._routes, self._seeds = routes, seeds
        self._episodes = np.zeros(count, np.int64)
        self._is_drawn = np.zeros(count, bool)
        self._goal_numbers = np.zeros(count, np.intp)
        self._poses = np.zeros((count, 4), np.float32)
        self._distances = np.zeros(count, np.float32)

    def take(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the next episode's goal index, start pose and path distance for the agents in `rows`."""
        if not self._is_drawn[rows].all():
            self._draw(np.flatnonzero(~self._is_drawn))
        self._is_drawn[rows] = False
        return self._goal_numbers[rows], self._poses[rows], self._distances[rows]

    def _draw(self, rows: np.ndarray) -> None:
        numbers, poses = self._routes.draw(self._seeds[rows], self._episodes[rows])
        self._goal_numbers[rows], self._poses[rows] = numbers, poses
        self._distances[rows] = self._routes.distance(numbers, poses)
        self._episodes[rows] += 1
        self._is_drawn[rows] = True
