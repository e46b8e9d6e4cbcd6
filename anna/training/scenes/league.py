"""The opponents of a scene whose agents declare teams: the model's past selves, or one that is named."""

import numpy as np

from anna.core.scene import SceneContext
from anna.training.adapters.matches import Rival
from anna.training.models.self_play import FIRST_RATING, SelfPlayPool

_SNAPSHOTS_IN_A_STAGE = 20
_MATCHES_IN_A_ROW = 32  # against one past self, so that few networks are in play at once
_K_FACTOR = 4.0  # small, since many matches end at once
_RATING_SCALE = 400


class FixedRivals:
    rating: float | None = None

    def __init__(self, *rivals: Rival) -> None:
        self._rivals = rivals

    def draw(self, rng: np.random.Generator) -> Rival:
        return self._rivals[rng.integers(len(self._rivals))]

    def note(self, rival: Rival, score: float) -> None:
        pass


class League:
    """Training's opponents. A snapshot keeps the rating that the model had, so only the model's moves."""

    def __init__(self, context: SceneContext, pool: SelfPlayPool) -> None:
        self._settings, self._pool = context.run.self_play, pool
        self._every = self._settings.snapshot_every or max(1, context.run.timesteps // _SNAPSHOTS_IN_A_STAGE)
        self._latest = Rival(pool.policy(sample=True, seed=context.seed))
        self._past, self._draws = self._latest, 0
        pool.rating = FIRST_RATING if pool.rating is None else pool.rating

    @property
    def rating(self) -> float | None:
        return self._pool.rating

    def draw(self, rng: np.random.Generator) -> Rival:
        pool = self._pool
        if not pool.past or pool.steps - pool.past[-1].steps >= self._every:
            pool.remember(self._settings.snapshots)
        if rng.random() < self._settings.latest_share:
            return self._latest
        if self._draws % _MATCHES_IN_A_ROW == 0:
            past = pool.past[rng.integers(len(pool.past))]
            self._past = Rival(past.policy(sample=True, seed=int(rng.integers(2**31))), past.rating)
        self._draws += 1
        return self._past

    def note(self, rival: Rival, score: float) -> None:
        if rival.rating is not None and self.rating is not None:
            expected = 1 / (1 + 10 ** ((rival.rating - self.rating) / _RATING_SCALE))
            self._pool.rating = self.rating + _K_FACTOR * (score - expected)
