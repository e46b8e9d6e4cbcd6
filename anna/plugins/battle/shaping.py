"""Reward shaping: anna's own rewards, which training adds to `battle_v4`'s."""

import numpy as np

from anna.plugins.battle.actions import ATTACKS, CENTRE, ENEMY, FRIEND_HP, MOVES, cells_at
from anna.plugins.battle.field import Army
from anna.plugins.battle.settings import Rewards

_WOUND = 0.2  # the share of full health that one hit takes
_NEAR = 4  # cells. Within this distance of an enemy, approaching earns nothing.
_OPENING = 10  # patrolling pays nothing for this many cycles, so that agents at the back advance
_LANE = 3  # the patrol route lies this many cells from the wall
_WALLS = np.array([(-1, 0), (0, -1), (1, 0), (0, 1)])  # the directions of the walls, clockwise, for blue


class Shaping:
    """The shaped rewards of one cycle. Make the object just before the cycle, and call `pay` just after."""

    def __init__(self, army: Army, rewards: Rewards) -> None:
        self._army, self._rewards = army, rewards
        living = army.alive[army.slots]
        self._health = _health(army)[living]
        self._to_enemy = army.to_nearest_enemy()[living]
        self._positions = army.positions()[living]
        self._in_reach = cells_at(army.views(army.side), ATTACKS)[living, :, ENEMY] > 0

    def pay(self, steps: float) -> None:
        """Add the shaped rewards. Penalties grow with `steps`, or a new policy would learn not to fight."""
        army, rewards = self._army, self._rewards
        moves = army.positions() - self._positions
        distance = np.hypot(*self._to_enemy.T)
        closer = distance - np.hypot(*(self._to_enemy - moves).T)
        earned = rewards.approach_reward * closer * (distance > _NEAR)
        if rewards.patrol_reward and army.field.cycles > _OPENING:
            by_a_wall, walked = self._patrol(moves)
            earned = np.where(by_a_wall & (distance > CENTRE), rewards.patrol_reward * walked, earned)
        attacks = army.orders[army.slots, None] == len(MOVES) + np.arange(len(ATTACKS))
        misses = (attacks & ~self._in_reach).any(1)
        wounds = np.rint((self._health - _health(army)) / _WOUND)
        penalties = rewards.miss_penalty * misses + rewards.wound_penalty * wounds
        army.pay(earned + penalties * min(1, steps / rewards.phase_in))

    def _patrol(self, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which agents see a wall, and for each the cells gained along the route plus towards it.

        The route runs clockwise beside the walls. A policy without memory walks straight on while it sees
        nothing, so without the route the two armies' last survivors would stay at opposite walls.
        """
        walls = _WALLS * ((1, 1) if self._army.side == "blue" else (-1, 1))
        middle = (self._army.field.map_size - 1) / 2
        gaps, towards = middle - (self._positions - middle) @ walls.T, moves @ walls.T
        seen = gaps <= CENTRE
        followed = seen & ~np.roll(seen, -1, 1)  # in a corner, follow the next wall clockwise
        walked = np.roll(towards, -1, 1) + np.abs(gaps - _LANE) - np.abs(gaps - towards - _LANE)
        return followed.any(1), (walked * followed).sum(1)


def _health(army: Army) -> np.ndarray:
    return army.views(army.side)[:, CENTRE, CENTRE, FRIEND_HP] * army.alive[army.slots]
