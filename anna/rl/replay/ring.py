"""A ring buffer of named columns, in which the newest entries overwrite the oldest."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from gymnasium import Space, spaces
from numpy.typing import DTypeLike

from anna.core.errors import InputError
from anna.core.step import Observation
from anna.core.system.machine import free_memory

Storage = Literal["float32", "float16"]

_ROOM = 0.9  # the share of free memory that a buffer may take
_BOOKKEEPING = 24  # extra bytes for each entry, as the sum tree of priorities needs


class Column(NamedTuple):
    dtype: DTypeLike
    shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, space: Space, floats: Storage = "float32") -> "Column":
        own = space.dtype or np.dtype(np.float32)
        return cls(floats if own.kind == "f" else own, space.shape or ())


class Ring:
    """A ring buffer. Entry numbers only grow, and entries from `oldest` up to `written` are still held."""

    def __init__(self, capacity: int, columns: Mapping[str, Column], setting: str = "buffer_size") -> None:
        self.capacity = capacity
        self.oldest = self.written = 0
        sizes = (np.dtype(each.dtype).itemsize * int(np.prod(each.shape)) for each in columns.values())
        self.entry_bytes = sum(sizes) + _BOOKKEEPING
        _check_room(capacity, self.entry_bytes, setting)
        self._columns = {
            name: np.zeros((capacity, *each.shape), each.dtype) for name, each in columns.items()
        }

    def __getitem__(self, name: str) -> np.ndarray:
        """Return a whole column. Entry number `n` is at index `n % capacity`."""
        return self._columns[name]

    def take(self, name: str, numbers: np.ndarray) -> np.ndarray:
        return self._columns[name].take(numbers % self.capacity, axis=0)

    def claim(self, count: int) -> np.ndarray:
        """Reserve `count` entries and return their numbers. Their slots still hold the old data."""
        self.written += count
        self.oldest = max(self.oldest, self.written - self.capacity)
        return np.arange(self.written - count, self.written)

    def numbers_at(self, places: np.ndarray) -> np.ndarray:
        return self.oldest + (places - self.oldest) % self.capacity

    def state_dict(self) -> dict[str, Any]:
        """Return the ring's state. It holds views, since copies of the columns might not fit in memory."""
        used = min(self.written, self.capacity)
        columns = {name: torch.from_numpy(column[:used]) for name, column in self._columns.items()}
        return {"capacity": self.capacity, "oldest": self.oldest, "written": self.written, "columns": columns}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restore the newest entries that fit, from a saved ring of any capacity."""
        self.written = state["written"]
        self.oldest = number = max(state["oldest"], self.written - self.capacity)
        while number < self.written:
            source, place = number % state["capacity"], number % self.capacity
            count = min(self.written - number, state["capacity"] - source, self.capacity - place)
            for name, column in self._columns.items():
                column[place : place + count] = state["columns"][name][source : source + count].numpy()
            number += count


class ObservationColumns:
    """Stores observations in a `Ring`: one column for an array, or one column for each key of a dict."""

    def __init__(self, space: Space, floats: Storage = "float32") -> None:
        self._names, parts = None, {"obs": space}
        if isinstance(space, spaces.Dict):
            self._names = {key: f"obs.{key}" for key in space}
            parts = {name: space[key] for key, name in self._names.items()}
        self.columns = {name: Column.of(each, floats) for name, each in parts.items()}

    def write(self, ring: Ring, places: np.ndarray, obs: Observation, rows: Any) -> None:
        if self._names is None:
            ring["obs"][places] = obs[rows]
            return
        for key, name in self._names.items():
            ring[name][places] = obs[key][rows]

    def read(self, ring: Ring, numbers: np.ndarray) -> Observation:
        if self._names is None:
            return ring.take("obs", numbers)
        return {key: ring.take(name, numbers) for key, name in self._names.items()}


def _check_room(capacity: int, entry_bytes: int, setting: str) -> None:
    free = free_memory()
    if capacity * entry_bytes > _ROOM * free:
        raise InputError(
            f"A replay buffer of {capacity:,} steps takes {capacity * entry_bytes / 1e9:,.1f} GB "
            f"({entry_bytes:,} bytes a step), and {free / 1e9:,.1f} GB of memory is free.",
            f"Lower {setting} to {int(float(f'{0.8 * free / entry_bytes:.2g}')):,} or less.",
        )
