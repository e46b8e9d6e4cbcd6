"""Compares and inspects nested weights and states. A result is text such as "['a'] differs", or ""."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

_PLAIN = (bool, int, float, complex, str, bytes, type(None), set, torch.dtype, torch.device)


def first_difference(first: Any, second: Any) -> str:
    ours, theirs = dict(_leaves(first)), dict(_leaves(second))
    for place in ours | theirs:
        if place not in ours or place not in theirs or not _is_same(ours[place], theirs[place]):
            return f"{place} differs"
    return ""


def first_unstorable(value: Any) -> str:
    for place, leaf in _leaves(value):
        if type(leaf) not in _PLAIN and not isinstance(leaf, torch.Tensor):
            return f"{place} is a {type(leaf).__module__}.{type(leaf).__name__}"
    return ""


def _leaves(value: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping | list | tuple):
        for key, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(each, f"{place}[{key!r}]")
    else:
        yield place, value


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, torch.Tensor) and isinstance(second, torch.Tensor):
        return first.dtype == second.dtype and torch.equal(first.cpu(), second.cpu())
    return np.array_equal(first, second)
