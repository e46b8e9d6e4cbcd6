"""Moves markers apart, so that none covers another."""

from functools import cache

import numpy as np

_FARTHEST = 7  # times a marker's width
_GRAIN = 2.0  # pixels between the places at which room is noted
_SLACK = 0.75 * _GRAIN  # how far a marker may be from the nearest of those places
_LIFT = 1.15  # widths between a lifted marker and the place that it marks


def spread(places: np.ndarray, size: np.ndarray, widths: np.ndarray, lifted: np.ndarray) -> np.ndarray:
    """Where within `size` to draw a round marker for each of `places`, all in pixels.

    The earlier ones choose first. One that is `lifted` stands beside its place, so as not to hide what is
    there. One that finds no room gets NaN.
    """
    span = int(np.ceil((widths.max(initial=0) + _SLACK) / _GRAIN))
    # How far each place is from the rim of the nearest marker.
    room = np.full(np.ceil(size / _GRAIN).astype(int) + 2 * span + 2, np.inf, np.float16)
    across, spots = np.arange(-span, span + 2), np.full((len(places), 2), np.nan)

    def occupy(place: np.ndarray, radius: float) -> None:
        (x, y), (dx, dy) = np.divmod(np.clip(place, 0, size) / _GRAIN, 1)
        near = room[int(x) : int(x) + len(across), int(y) : int(y) + len(across)]
        near[:] = np.minimum(near, np.hypot((across - dx)[:, None], across - dy) * _GRAIN - radius)

    first_lifted = lifted.argmax() if lifted.any() else -1
    for number, (place, radius) in enumerate(zip(places, widths / 2, strict=True)):
        for each in places[lifted] if number == first_lifted else ():
            occupy(each, radius / 3)
        for offsets in _offsets(2 * radius, is_lifted=bool(lifted[number])):
            tried = np.clip(place, radius, size - radius) + offsets
            tried = tried[((tried >= radius) & (tried <= size - radius)).all(axis=1)]
            x, y = np.round(tried / _GRAIN).astype(int).T + span
            if len(free := np.flatnonzero(room[x, y] >= radius + _SLACK)):
                spots[number] = tried[free[0]]
                occupy(spots[number], radius)
                break
    return spots


@cache
def _offsets(width: float, *, is_lifted: bool) -> list[np.ndarray]:
    """Rings around a place, the nearest first, in two lots, since the first is mostly enough."""
    rings = [] if is_lifted else [np.zeros((1, 2))]
    for radius in np.arange(_LIFT if is_lifted else 0.2, _FARTHEST, 0.25) * width:
        angles = np.linspace(-np.pi, np.pi, 2 * int(np.ceil(2.5 * np.pi * radius / width)), endpoint=False)
        angles = angles[np.argsort(np.abs(angles), kind="stable")]  # from the top, where a side view has air
        rings.append(radius * np.column_stack((np.sin(angles), -np.cos(angles))))
    return [np.vstack(rings[:5]), np.vstack(rings[5:])]
