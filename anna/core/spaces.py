"""Gymnasium spaces as JSON, so that a model file can describe them without a pickle."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from anna.core.errors import MisfitError

MAX_VALUES = 2**24  # in one observation or action; a full HD picture has 6 million


def space_to_json(space: Space) -> dict[str, Any]:
    if _declared_size(data := _to_json(space)) > MAX_VALUES:
        raise MisfitError(f"{describe_space(space)} has more than {MAX_VALUES:,} values.", "Scale it down.")
    return data


def _to_json(space: Space) -> dict[str, Any]:
    match space:
        case spaces.Box():
            bounds = {"low": _bound_to_json(space.low), "high": _bound_to_json(space.high)}
            return {"type": "Box", "shape": list(space.shape), "dtype": str(space.dtype), **bounds}
        case spaces.Discrete():
            return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            return {"type": "MultiDiscrete", "nvec": space.nvec.tolist(), "start": space.start.tolist()}
        case spaces.MultiBinary():
            return {"type": "MultiBinary", "n": np.asarray(space.n).tolist()}
        case spaces.Dict():
            return {"type": "Dict", "spaces": {key: _to_json(each) for key, each in space.items()}}
    raise MisfitError(
        f"anna cannot train on a {type(space).__name__} space.",
        "Use Box, Discrete, MultiDiscrete, MultiBinary or a Dict of those.",
    )


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise ValueError(f"a space of {values:,} values is over the limit of {MAX_VALUES:,}")


def space_from_json(data: Mapping[str, Any]) -> Space:
    check_size(_declared_size(data))
    match data["type"]:
        case "Box":
            low, high = (_bound_from_json(data[end], data["shape"], data["dtype"]) for end in ("low", "high"))
            return spaces.Box(low, high, dtype=data["dtype"])
        case "Discrete":
            return spaces.Discrete(data["n"], start=data["start"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(data["nvec"], start=data["start"])
        case "MultiBinary":
            return spaces.MultiBinary(data["n"])
        case "Dict":  # a list of pairs keeps its order, where a dict would be sorted
            return spaces.Dict([(key, space_from_json(each)) for key, each in data["spaces"].items()])
    raise ValueError(f"unknown space {data['type']!r}")


def describe_space(space: Space) -> str:
    """Describe a space by its type and shape, without a Box's bounds, such as `Box(4×84×84)`."""
    match space:
        case spaces.Box():
            return f"Box({'×'.join(map(str, space.shape))})"
        case spaces.Dict():
            return f"Dict({', '.join(f'{key}: {describe_space(space[key])}' for key in sorted(space))})"
    return str(space)


def space_misfit(own: tuple[Space, Space], offered: tuple[Space, Space]) -> str | None:
    """How a file's (observation, action) spaces differ from a scene's. Only the bounds of actions count."""
    pairs = {
        "observations": (describe_space(own[0]), describe_space(offered[0])),
        "actions": (str(own[1]), str(space_from_json(space_to_json(offered[1])))),
    }
    return next((f"its {what} are {a}, the scene's {b}" for what, (a, b) in pairs.items() if a != b), None)


def _declared_size(data: Mapping[str, Any]) -> int:
    if data["type"] == "Dict":
        return sum(map(_declared_size, data["spaces"].values()))
    shape: Any = {"Box": data.get("shape"), "MultiBinary": data.get("n")}.get(data["type"], 1)
    return abs(math.prod(map(int, shape)) if isinstance(shape, list) else int(shape))


def _bound_to_json(bound: np.ndarray) -> Any:
    """Convert a Box bound to JSON: a list, or one value if all are equal. Infinity becomes text."""
    flat = bound.ravel()
    listed = flat[:1] if (flat == flat[:1]).all() else flat
    values = [value if math.isfinite(value) else str(value) for value in listed.tolist()]
    return values[0] if len(values) == 1 else values


def _bound_from_json(bound: Any, shape: list[int], dtype: str) -> np.ndarray:
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"{dtype} is not a type of number")
    values = np.array(bound, object).astype(dtype)
    return values.reshape(shape) if values.ndim else np.full(shape, values)


def bounds_of(space: Space) -> tuple[np.ndarray, np.ndarray]:
    match space:
        case spaces.Box():
            return space.low, space.high
        case spaces.Discrete():
            return np.asarray(space.start), np.asarray(space.start + space.n - 1)
        case spaces.MultiDiscrete():
            return space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            return np.zeros(space.shape, int), np.ones(space.shape, int)
    raise MisfitError(f"anna does not know the bounds of {space}.", "Use a Box or a discrete space.")
