"""A cache for objects that must outlive a scene, since one command may open its scenes several times."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Value = TypeVar("_Value")


class Keeper:
    """A cache that holds objects, such as a connection to a running game, until the command ends."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Any, Callable[[Any], None] | None]] = {}

    def keep(
        self, key: Hashable, make: Callable[[], _Value], close: Callable[[_Value], None] | None = None
    ) -> _Value:
        """Return the object under `key`, made by `make` if absent. `close` gets it when it is dropped."""
        if key not in self._entries:
            self._entries[key] = (make(), close)
        return self._entries[key][0]

    def drop(self, key: Hashable) -> None:
        value, close = self._entries.pop(key, (None, None))
        if close:
            close(value)

    def close(self) -> None:
        for key in list(self._entries):
            self.drop(key)
