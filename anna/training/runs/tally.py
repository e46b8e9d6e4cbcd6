"""Turning a stream of steps into finished episodes, with no loop over agents."""

from collections.abc import Sequence

import numpy as np

from anna.core.scene import Episodes
from anna.core.step import Step

DEFAULT_MAX_STEPS = 10_000  # for a scene that declares no limit, and may never end


class Tally:
    """Accumulates the return and length of the current episode in each environment copy of a batch."""

    def __init__(self, games: int, agents: int) -> None:
        self._agents = agents
        self._returns = np.zeros(games * agents)
        self.lengths = np.zeros(games, np.int64)

    def add(self, step: Step, first_game: int = 0) -> None:
        """Add a step's rewards. The step covers the whole batch, or the copies from `first_game` on."""
        first_row = first_game * self._agents
        self._returns[first_row : first_row + len(step.reward)] += step.reward
        self.lengths[first_game : first_game + len(step.reward) // self._agents] += 1

    def finish(self, step: Step, games: np.ndarray, first_game: int = 0) -> Episodes:
        """End and return the episodes at the indices `games` of `step`. Unfinished ones count as failed."""
        ended, places = step.ended[games], games + first_game
        by_game = self._returns.reshape(-1, self._agents)
        episodes = Episodes(
            returns=by_game[places].mean(axis=1),
            lengths=self.lengths[places],
            success=None if step.success is None else np.logical_and(step.success[games], ended),
            metrics={  # metrics named _* are running totals, valid for a cut episode too
                name: np.where(ended | name.startswith("_"), values[games], np.nan)
                for name, values in step.metrics.items()
            },
        )
        by_game[places] = 0
        self.lengths[places] = 0
        return episodes


def join_episodes(parts: Sequence[Episodes], order: np.ndarray | slice = slice(None)) -> Episodes:
    """Concatenate episode results. A missing success counts as a failure, and a missing metric as NaN."""

    def joined(columns: list[np.ndarray | None], missing: float | bool) -> np.ndarray:
        pairs = zip(parts, columns, strict=True)
        return np.concatenate([np.full(len(p.returns), missing) if c is None else c for p, c in pairs])[order]

    successes = [part.success for part in parts]
    names = dict.fromkeys(name for part in parts for name in part.metrics)
    return Episodes(
        returns=np.concatenate([part.returns for part in parts])[order],
        lengths=np.concatenate([part.lengths for part in parts])[order],
        success=None if all(each is None for each in successes) else joined(successes, False),
        metrics={name: joined([part.metrics.get(name) for part in parts], np.nan) for name in names},
    )


def episode_means(episodes: Episodes, success_name: str) -> dict[str, float]:
    success = {} if episodes.success is None else {success_name: float(episodes.success.mean())}
    means = {"return": float(episodes.returns.mean()), "length": float(episodes.lengths.mean())}
    return means | success | metric_means(episodes)


def metric_means(episodes: Episodes) -> dict[str, float]:
    """The mean of each metric over the episodes that reported it. Private metrics (_*) are left out."""
    public = {name: values for name, values in episodes.metrics.items() if not name.startswith("_")}
    reported = {name: values[np.isfinite(values)] for name, values in public.items()}
    return {name: float(values.mean()) for name, values in reported.items() if len(values)}
