"""The rewards that training adds, and starts out of formation."""

import numpy as np
import pytest

from anna.plugins.battle.actions import ATTACKS, MOVES, STAY
from anna.plugins.battle.field import Battlefield
from anna.plugins.battle.settings import Rewards
from anna.plugins.battle.shaping import Shaping
from tests.plugins.battle.armies import battle

FREE = {"step_reward": 0, "attack_penalty": 0, "attack_opponent_reward": 0}
REWARDS = Rewards(
    **FREE, miss_penalty=-1, wound_penalty=-10, approach_reward=0.1, patrol_reward=0.01, phase_in=50
)


def move(x, y):
    return MOVES.tolist().index([x, y])


def attack(x, y):
    return len(MOVES) + ATTACKS.tolist().index([x, y])


def earned(side, own, action, enemy, reply=STAY, *, cycle=20, steps=99):
    """By one agent against another. Places and actions are as blue would have them."""
    field = Battlefield(30, REWARDS)
    field.world.reset()
    for handle, army in zip(field.world.get_handles(), (field.red, field.blue), strict=True):
        (x, y), chosen = (own, action) if army.side == side else (enemy, reply)
        field.world.add_agents(handle, "custom", pos=[[x if side == "blue" else 29 - x, y, 0]])
        army.size = 1
        army.reset()
        army.order(np.array([chosen]), army.side if side == "blue" else army.enemy.side)
    field.cycles = cycle
    shaping = Shaping(field.army(side), REWARDS)
    field.fight()
    shaping.pay(steps)
    return field.army(side).rewards[0]


@pytest.mark.parametrize("side", ["blue", "red"])
def test_each_reward_is_paid_for_its_deed(side):
    assert earned(side, (15, 15), move(-2, 0), (8, 15)) == pytest.approx(0.2)
    assert earned(side, (15, 15), move(-2, 0), (12, 15)) == 0
    assert earned(side, (15, 15), attack(-1, 0), (14, 15)) == 0
    assert earned(side, (15, 15), attack(1, 0), (14, 15)) == -1
    assert earned(side, (15, 15), STAY, (14, 15), attack(1, 0)) == -10
    assert earned(side, (15, 15), attack(1, 0), (14, 15), attack(1, 0), steps=25) == -5.5
    for place, way in {(3, 15): (0, -2), (3, 3): (2, 0), (26, 3): (0, 2), (15, 26): (-2, 0)}.items():
        assert earned(side, place, move(*way), (15, 15)) == pytest.approx(0.02)
    assert earned(side, (26, 15), move(-2, 0), (15, 15), cycle=0) == pytest.approx(0.2)


def test_only_training_battles_start_scattered():
    formation = battle().reset(1).state
    scattered = battle(scatter=1).reset(1).state
    assert not np.array_equal(scattered, formation)
    assert scattered.sum() == formation.sum()
    assert np.array_equal(battle(scatter=1, purpose="eval").reset(1).state, formation)
