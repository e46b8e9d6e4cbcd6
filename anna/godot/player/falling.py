"""Finding the height below which a game kills or respawns its player."""

from dataclasses import dataclass

import numpy as np

from anna.godot.player.session import PlayerSession, X, Y, Z
from anna.nav.level import Level
from anna.nav.levels.actors import Kind

_ABYSS = 2000.0  # metres below the start
_LONGEST_FALL = 15.0
_MOST = 0.9  # the share of the solid triangles that must lie over a kill plane
_PUT_BACK = 1.0  # metres upwards or sideways in one tick, which no fall covers


@dataclass(frozen=True)
class Fall:
    height: float  # of the feet, when the game ended the fall
    put_at: np.ndarray | None  # where the game respawned the player, if it did
    successor: str | None  # the scene that it changed to, if any


def fall_from(session: PlayerSession, top: np.ndarray) -> Fall | None:
    """Drop the player through all colliders, and return how the game ended the fall. Reload afterwards."""
    session.make_ghost()
    if not _drop(session, top - (0, _ABYSS, 0), 1.5):  # spares most levels the long fall
        return None
    session.reload()
    session.make_ghost()
    fall = _drop(session, top, _LONGEST_FALL)
    return fall if fall and fall.height < top[Y] - 0.5 else None


def kill_plane_height(level: Level) -> float | None:
    """The top of the highest kill zone that lies under the player's start and nearly all of the level."""
    middles = level.triangles[level.layers != 0].mean(axis=1)
    tops = []
    for number in level.numbers_of(Kind.KILL_ZONE):
        corners = level.triangles[level.owners == number].reshape(-1, 3)
        low, high = corners.min(axis=0), corners.max(axis=0)
        is_over = ((middles >= low) & (middles <= high))[:, [X, Z]].all(axis=1)
        is_below = level.player and high[Y] < level.player.feet[Y]
        # A zone with floor below it, such as lava on an upper storey, is not a kill plane.
        if is_below and len(middles) and (is_over & (middles[:, Y] > low[Y])).mean() >= _MOST:
            tops.append(round(float(high[Y]), 2))
    return max(tops, default=None)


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
