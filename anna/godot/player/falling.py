"""Finding the height below which a game takes its player back."""

from dataclasses import dataclass

import numpy as np

from anna.godot.player.session import PlayerSession, Y

_ABYSS = 2000.0  # metres below the start
_LONGEST_FALL = 15.0
_PUT_BACK = 1.0  # metres upwards or sideways in one tick, which no fall covers


@dataclass(frozen=True)
class Fall:
    height: float  # of the feet, when the game ended the fall
    put_at: np.ndarray | None  # where it put them, if it kept the player
    successor: str | None  # the scene that it changed to, if any


def fall_from(session: PlayerSession, top: np.ndarray) -> Fall | None:
    """What a script does about a player that falls past all colliders and areas. Spoils the level."""
    session.make_ghost()
    if not _drop(session, top - (0, _ABYSS, 0), 1.5):  # spares most levels the long fall
        return None
    session.reload()
    session.make_ghost()
    fall = _drop(session, top, _LONGEST_FALL)
    return fall if fall and fall.height < top[Y] - 0.5 else None


def _drop(session: PlayerSession, top: np.ndarray, seconds: float) -> Fall | None:
    session.place(top)
    for _ in range(round(seconds / 0.25)):
        path = np.vstack((session.feet, session.play(session.ticks(0.25))[:, :3]))
        steps = np.diff(path, axis=0)
        steps[:, Y] = steps[:, Y].clip(0)
        if len(leaps := np.flatnonzero(np.linalg.norm(steps, axis=1) > _PUT_BACK)):
            return Fall(float(path[leaps[0], Y]), path[leaps[0] + 1], None)
        if session.is_gone:
            session.play(3)  # Godot 4 adds the next scene a little later
            return Fall(float(path[-1, Y]), None, session.successor)
    return None
