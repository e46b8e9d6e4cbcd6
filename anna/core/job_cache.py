"""What outlives a scene, since one job opens its scenes several times."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Kept = TypeVar("_Kept")


class Keeper:
    """Holds things until the job ends: a game that a person started, or what a game said of itself."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, Callable[[Any], None] | None]] = {}

    def keep(
        self, key: Hashable, make: Callable[[], _Kept], close: Callable[[_Kept], None] | None = None
    ) -> _Kept:
        """What is kept under `key`, made now if need be."""
        if key not in self._kept:
            self._kept[key] = (make(), close)
        return self._kept[key][0]

    def drop(self, key: Hashable) -> None:
        kept, close = self._kept.pop(key, (None, None))
        if close:
            close(kept)

    def close(self) -> None:
        for key in list(self._kept):
            self.drop(key)
