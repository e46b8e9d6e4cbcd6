"""The 21 actions of a battle agent, and how to rotate or mirror actions and views (agents' observations)."""

import numpy as np

from anna import Symmetry

VIEW = (13, 13, 5)  # by y, x and channel
CENTRE = 6
WALL, FRIEND, FRIEND_HP, ENEMY, ENEMY_HP = range(5)

# As (x, y), in the engine's order: first the moves, then the attacks.
MOVES = np.array([(x, y) for y in range(-2, 3) for x in range(-2, 3) if x * x + y * y <= 4])
ATTACKS = np.array([(x, y) for y in range(-1, 2) for x in range(-1, 2) if x or y])
ACTIONS = len(MOVES) + len(ATTACKS)
STAY = len(MOVES) // 2


def _symmetry(matrix: np.ndarray) -> Symmetry:
    def images(offsets: np.ndarray) -> np.ndarray:
        return ((offsets @ matrix)[:, None] == offsets).all(2).argmax(1)

    cells = images(np.array([(x, y) for y, x in np.ndindex(VIEW[:2])]) - CENTRE)
    values = cells[:, None] * VIEW[2] + np.arange(VIEW[2])
    return Symmetry(values.ravel(), np.concatenate([images(MOVES), len(MOVES) + images(ATTACKS)]))


# The eight symmetries of a square.
SYMMETRIES = tuple(_symmetry(np.diag((x, y))[::swap]) for swap in (1, -1) for y in (1, -1) for x in (1, -1))
_MIRROR = _symmetry(np.diag((-1, 1)))


def cells_at(views: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the cells at `offsets` from each view's centre, indexed by agent, offset and channel."""
    return views[:, CENTRE + offsets[:, 1], CENTRE + offsets[:, 0]]


def mirror_actions(actions: np.ndarray) -> np.ndarray:
    return _MIRROR.actions[actions]


def mirror_views(views: np.ndarray) -> np.ndarray:
    """Mirror observations left to right. `take` is several times faster than copying a reversed slice."""
    return views.reshape(len(views), -1).take(_MIRROR.observation, axis=1).reshape(views.shape)
