"""What the 21 actions do, and how a view and an action look in a mirror that swaps the sides."""

import numpy as np

VIEW = (13, 13, 5)  # by y, x and channel
CENTRE = 6
WALL, FRIEND, FRIEND_HP, ENEMY, ENEMY_HP = range(5)

# As (x, y), in the engine's order: first the moves, then the attacks.
MOVES = np.array([(x, y) for y in range(-2, 3) for x in range(-2, 3) if x * x + y * y <= 4])
ATTACKS = np.array([(x, y) for y in range(-1, 2) for x in range(-1, 2) if x or y])
ACTIONS = len(MOVES) + len(ATTACKS)
STAY = len(MOVES) // 2


def _reflections(offsets: np.ndarray) -> np.ndarray:
    return (offsets[:, None] == offsets * (-1, 1)).all(2).argmax(1)


_MIRRORED_ACTIONS = np.concatenate([_reflections(MOVES), len(MOVES) + _reflections(ATTACKS)])
_MIRRORED_VALUES = np.arange(np.prod(VIEW)).reshape(VIEW)[:, ::-1].ravel()


def mirror_actions(actions: np.ndarray) -> np.ndarray:
    return _MIRRORED_ACTIONS[actions]


def mirror_views(views: np.ndarray) -> np.ndarray:
    """A gather is several times faster than copying a reversed slice, whose runs are five values long."""
    return views.reshape(len(views), -1).take(_MIRRORED_VALUES, axis=1).reshape(views.shape)
