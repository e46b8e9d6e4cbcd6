"""Putting the player into one area, and classifying what happens to it."""

from collections.abc import Set
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from anna.godot.player.session import Block, Held, PlayerSession, X, Y, Z
from anna.godot.player.spots import Spot

_STAY = 1.5  # seconds, since a game may fade out or play a sound before it acts
_LONGEST_FLIGHT = 15.0
_LEAP = 0.75  # a teleport moves more metres than this in one tick, and far less in the next
_LEAST_RISE = 0.3
_LEAST_DROP = 0.5
_LEAST_PUSH = 1.0
_HELD = 0.05  # seconds after which a player that is held in the air is put in place again
_PUT_BACK = 2.0  # metres upwards or sideways in one tick, which no throw covers
_LAUNCH_SECONDS = 0.3  # a pad has given all its speed by then


class Fate(Enum):
    NOTHING = auto()
    GONE = auto()  # the player or its level was freed
    MOVED = auto()  # teleported
    LAUNCHED = auto()
    PUSHED = auto()  # or lifted, bit by bit


@dataclass(frozen=True)
class Visit:
    fate: Fate
    changed: frozenset[str]  # the paths of colliders
    successor: str | None = None  # GONE: the scene that followed, if any
    # MOVED: the feet from their arrival on. LAUNCHED: from the take-off until they are back at its height.
    path: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    jump_apex: float = 0.0  # NOTHING: of a jump on the spot, if one was asked for


def visit(
    session: PlayerSession, area: int | None, spot: Spot, bounds: np.ndarray, jump: Held, restless: Set[str]
) -> Visit:
    """Put the player into `area`, whose bounding box is `bounds`, and return what happens to it.

    `restless` are the colliders that change with no player near.
    """
    x, y, z = spot.feet.tolist()
    session.watch(area)
    # A temporary ledge keeps an ordinary fall from being blamed on the area.
    session.set_block(None if spot.has_floor else Block((2, 0.2, 2), (x, y, z + 1)))
    session.place((x, y + 0.03, z))
    path, fate = session.feet[None], Fate.NOTHING
    while fate is Fate.NOTHING and len(path) < session.ticks(_STAY):
        path = _extended(session, path)
        fate = Fate.GONE if session.is_gone else _fate_of(path)
        has_dropped = fate is Fate.NOTHING and path[-1, Y] < y - _LEAST_DROP
        is_carried = fate in (Fate.LAUNCHED, Fate.PUSHED) and session.is_on_floor
        changed = _changed(session) if has_dropped or is_carried else frozenset()
        if changed if is_carried else changed - restless:  # the floor moved or gave way, which explains it
            return Visit(Fate.NOTHING, changed - restless)
    if fate is Fate.MOVED:
        path = path[_leaps(path)[0] + 1 :]
    elif fate in (Fate.LAUNCHED, Fate.PUSHED):
        fate, path = _flight(session, path, bounds)
        fate, path = _aftermath(session, fate, path)
    if fate is Fate.GONE:
        for _ in range(4):  # an exit may free the player some time before it changes the scene
            if not session.successor:
                session.play(session.ticks(_STAY / 4))
        return Visit(fate, frozenset(), session.successor)

    apex = 0.0
    if fate is Fate.MOVED:
        path = _extended(session, path)
    elif fate is Fate.NOTHING and jump:
        apex = float(session.play(session.ticks(_STAY), jump)[:, Y].max(initial=y) - y)
    session.set_block(None)
    return Visit(fate, _changed(session) - restless, path=path, jump_apex=apex)


def _changed(session: PlayerSession) -> frozenset[str]:
    return frozenset() if session.is_gone else frozenset(session.ask("changes")["changed"])


def _fate_of(path: np.ndarray) -> Fate:
    if len(_leaps(path)):
        return Fate.MOVED
    if np.linalg.norm(path[-1] - path[-2]) > max(_LEAP, 3 * np.linalg.norm(path[-2] - path[-3])):
        return Fate.NOTHING  # the next tick will tell a teleport from a launch
    if _rise(path).max() > _LEAST_RISE:
        return Fate.LAUNCHED
    return Fate.PUSHED if np.hypot(*(path[-1] - path[0])[[X, Z]]) > _LEAST_PUSH else Fate.NOTHING


def _flight(session: PlayerSession, path: np.ndarray, bounds: np.ndarray) -> tuple[Fate, np.ndarray]:
    """Follow a thrown player, ignoring ceilings, and return LAUNCHED, PUSHED or MOVED with its path."""
    if _rise(path).max() < _LEAST_RISE / 10:
        return Fate.PUSHED, path
    path = path[int((_rise(path) > 0.01).argmax()) - 1 :]
    is_ghost = False
    while path[1:, Y].min() > path[0, Y] + 0.005 and not len(_leaps(path)):
        if session.is_gone or len(path) > session.ticks(_LONGEST_FLIGHT):
            return Fate.PUSHED, path
        is_outside = ((path[-1] < bounds[0]) | (path[-1] > bounds[1]))[[X, Z]].any()
        if not is_ghost and (is_outside or path[-1, Y] > bounds[1, Y]):
            session.make_ghost()
            is_ghost = True
        path = _extended(session, path)
    path = _extended(session, path)  # the next tick tells a teleport from a fall
    if len(leaps := _leaps(path)):
        return Fate.MOVED, path[leaps[0] + 1 :]
    path = path[: int((path[1:, Y] <= path[0, Y] + 0.005).argmax()) + 2]
    speeds = np.diff(path[:, Y])
    is_sudden = speeds[: session.ticks(_LAUNCH_SECONDS)].max() > 0.95 * speeds.max()
    return (Fate.LAUNCHED if is_sudden and _rise(path).max() > _LEAST_RISE else Fate.PUSHED), path


def _aftermath(session: PlayerSession, fate: Fate, path: np.ndarray) -> tuple[Fate, np.ndarray]:
    """Tell a throw from the hop or recoil of a dying player, whom the game soon frees or puts back."""
    if fate not in (Fate.LAUNCHED, Fate.PUSHED):
        return fate, path
    top, ticks = path[path[:, Y].argmax()], session.ticks(_HELD)
    session.make_ghost()
    for _ in range(round(_STAY / _HELD)):
        if session.is_gone:
            return Fate.GONE, path
        session.place(top)  # or else it would die of falling
        held = np.vstack((top, session.play(ticks)[:, :3]))
        steps = np.diff(held, axis=0)
        steps[:, Y] = steps[:, Y].clip(0)
        if len(leaps := np.flatnonzero(np.linalg.norm(steps, axis=1) > _PUT_BACK)):
            return Fate.MOVED, held[leaps[0] + 1 :]
    return fate, path


def _leaps(path: np.ndarray) -> np.ndarray:
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    return np.flatnonzero((steps[:-1] > _LEAP) & (steps[:-1] > 3 * steps[1:]))


def _rise(path: np.ndarray) -> np.ndarray:
    return path[:, Y] - np.minimum.accumulate(path[:, Y])


def _extended(session: PlayerSession, path: np.ndarray) -> np.ndarray:
    return np.vstack((path, session.play(max(2, session.ticks(0.05)))[:, :3]))
