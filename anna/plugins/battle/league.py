"""The league: a mix of earlier versions of the model, a scripted opponent and random play."""

import numpy as np

from anna import PastSelf, SceneContext, Selves
from anna.plugins.battle.commanders import Commander, PolicyCommander, RandomCommander, ScriptedFighter
from anna.plugins.battle.settings import LeagueSettings

_SNAPSHOTS_IN_A_STAGE = 15


class League:
    """Picks each battle's opponent at random. In training, it adds snapshots of the model at intervals."""

    def __init__(self, context: SceneContext, pool: Selves | None, places: int) -> None:
        self._settings: LeagueSettings = context.settings.league
        self._pool = pool
        self._places = places
        self._takes_snapshots = context.purpose == "train"
        self._every = self._settings.every or max(1, context.run.timesteps // _SNAPSHOTS_IN_A_STAGE)
        self._sample = context.run.sample_actions
        self._fixed: list[Commander] = [ScriptedFighter(), RandomCommander()]
        self._past: dict[int, Commander] = {}

    def draw(self, rng: np.random.Generator) -> Commander:
        settings = self._settings
        past = self._snapshots()
        odds = np.array([settings.scripted, settings.random, *(settings.past / len(past) for _ in past)])
        members = [*self._fixed, *past]
        return members[rng.choice(len(members), p=odds / odds.sum())] if odds.any() else self._fixed[0]

    def _snapshots(self) -> list[Commander]:
        if not (pool := self._pool):
            return []
        latest = pool.past[-1].steps if pool.past else 0
        if self._takes_snapshots and pool.steps - latest >= self._every:
            pool.remember(self._settings.size)
        # A finished model has no snapshots, so in evaluation it plays against itself.
        members = pool.past or (() if self._takes_snapshots else (pool,))
        self._past = {each.steps: self._past.get(each.steps) or self._commander(each) for each in members}
        return list(self._past.values())

    def _commander(self, member: PastSelf) -> Commander:
        policy = member.policy(sample=self._sample, seed=member.steps)
        return PolicyCommander(f"self at {member.steps}", policy, self._places)
