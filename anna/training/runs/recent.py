"""The means of recent training episodes, in which short episodes count no more than long ones."""

import math

import numpy as np

from anna.core.scene import Episodes

RECENT_EPISODES = 200


class RecentEpisodes:
    """Keeps the last few episodes of each copy of a game, and weighs all copies alike.

    The last episodes of the whole batch would be a biased sample: first come only the quick successes, and
    then the timeouts all together. One copy's last episodes are a fair sample once its first must be over.
    """

    def __init__(self, games: int) -> None:
        self._shape = games, math.ceil(RECENT_EPISODES / games)
        self._counts = np.zeros(games, np.int64)
        self._returns, self._lengths, self._success = np.zeros((3, *self._shape))
        self._has_success = False
        self._metrics: dict[str, np.ndarray] = {}

    @property
    def unheard(self) -> np.ndarray:
        """For each copy, whether it has yet to finish an episode."""
        return self._counts == 0

    def add(self, episodes: Episodes, games: np.ndarray) -> None:
        """Add one episode for each of the copies `games`."""
        places = games, self._counts[games] % self._shape[1]
        self._counts[games] += 1
        self._returns[places], self._lengths[places] = episodes.returns, episodes.lengths
        self._success[places] = False if episodes.success is None else episodes.success
        self._has_success |= episodes.success is not None
        for name in episodes.metrics:
            if name not in self._metrics and not name.startswith("_"):
                self._metrics[name] = np.full(self._shape, np.nan)
        for name, values in self._metrics.items():
            values[places] = episodes.metrics.get(name, np.nan)

    def means(self, success_name: str) -> dict[str, float]:
        """The means over the copies that have finished an episode, named as by `episode_means`."""
        kept = np.minimum(self._counts, self._shape[1])[:, None]
        weights = (np.arange(self._shape[1]) < kept) / kept.clip(1)
        columns = {"return": self._returns, "length": self._lengths}
        columns |= {success_name: self._success} if self._has_success else {}
        means = {}
        for name, values in (columns | self._metrics).items():
            if (counted := np.isfinite(values) & (weights > 0)).any():
                first = values[counted][0]  # measured from here, equal values have an exact mean
                means[name] = float(first + np.average(values[counted] - first, weights=weights[counted]))
        return means
