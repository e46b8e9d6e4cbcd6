"""Commanders choose the actions of an army: from a policy, at random, or by a script."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from anna import Policy, needs_of
from anna.plugins.battle.actions import ACTIONS, ATTACKS, ENEMY, ENEMY_HP, FRIEND, MOVES, VIEW, WALL, cells_at
from anna.plugins.battle.field import Army
from anna.plugins.battle.settings import Side


class Commander(Protocol):
    name: str

    def command(self, armies: Sequence[Army]) -> None:
        """Choose the next step's actions for `armies`, each of which is in a different battle."""


class PolicyCommander:
    """Chooses several armies' actions in one forward pass of a policy. `places` is the number of battles."""

    def __init__(self, name: str, policy: Policy, places: int, trained_as: Side = "blue") -> None:
        self.name = name
        self._policy = policy
        self._places = places
        self._side: Side = trained_as

    def command(self, armies: Sequence[Army]) -> None:
        needs = needs_of(self._policy)
        chosen = (
            self._by_slot(armies) if needs == "history" else self._living_only(armies, needs == "nothing")
        )
        for army, actions in zip(armies, chosen, strict=True):
            army.order(actions, self._side)

    def _living_only(self, armies: Sequence[Army], blind: bool) -> list[np.ndarray]:
        ends = np.cumsum([len(army.slots) for army in armies])
        if blind:  # skip the observations, which are most of MAgent2's work
            views = np.broadcast_to(np.float32(0), (ends[-1], *VIEW))
        else:
            views = np.concatenate([army.views(self._side) for army in armies])
        return np.split(self._policy.act(views, np.zeros(len(views), bool)), ends[:-1])

    def _by_slot(self, armies: Sequence[Army]) -> list[np.ndarray]:
        """Return each army's actions. Agents keep their batch index, as a recurrent policy needs."""
        views = np.zeros((self._places, armies[0].size, *VIEW), np.float32)
        starts = np.zeros(views.shape[:2], bool)
        for army in armies:
            views[army.field.place, army.slots] = army.views(self._side)
            starts[army.field.place] = army.field.cycles == 0
        actions = self._policy.act(views.reshape(-1, *VIEW), starts.ravel()).reshape(starts.shape)
        return [actions[army.field.place, army.slots] for army in armies]


class RandomCommander:
    name = "random"

    def command(self, armies: Sequence[Army]) -> None:
        for army in armies:
            army.order(army.field.rng.integers(ACTIONS, size=len(army.slots)), army.side)


class ScriptedFighter:
    """A scripted commander: each agent attacks the weakest enemy in reach, or else approaches the nearest."""

    name = "scripted"

    def command(self, armies: Sequence[Army]) -> None:
        for army in armies:
            views = army.views(army.side)
            in_reach = cells_at(views, ATTACKS)
            hp = np.where(in_reach[..., ENEMY] > 0, in_reach[..., ENEMY_HP], np.inf)
            strikes = np.isfinite(hp).any(1)
            army.order(np.where(strikes, len(MOVES) + hp.argmin(1), self._approach(army, views)), army.side)

    def _approach(self, army: Army, views: np.ndarray) -> np.ndarray:
        gaps = np.square(army.to_nearest_enemy()[:, None] - MOVES).sum(2)
        taken = cells_at(views, MOVES)[..., [WALL, FRIEND, ENEMY]].any(2)
        return np.where(taken, np.inf, gaps + army.field.rng.random(gaps.shape)).argmin(1)


def give_orders(commanders: Sequence[Commander], armies: Sequence[Army]) -> None:
    """Have each army's commander give it orders. A commander of several armies is called once."""
    for commander in dict.fromkeys(commanders):
        commander.command([army for army, own in zip(armies, commanders, strict=True) if own is commander])
