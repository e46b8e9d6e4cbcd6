"""Gymnasium spaces as JSON, so that a model file can describe them without a pickle."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from anna.core.errors import MisfitError


def space_to_json(space: Space) -> dict[str, Any]:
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
            return {"type": "Dict", "spaces": {key: space_to_json(each) for key, each in space.items()}}
    raise MisfitError(
        f"anna cannot train on a {type(space).__name__} space.",
        "Use Box, Discrete, MultiDiscrete, MultiBinary or a Dict of those.",
    )


def space_from_json(data: Mapping[str, Any]) -> Space:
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
    """The kind and size of a space, without its bounds: all that a network's input depends on."""
    match space:
        case spaces.Box():
            return f"Box({'×'.join(map(str, space.shape))})"
        case spaces.Dict():
            return f"Dict({', '.join(f'{key}: {describe_space(space[key])}' for key in sorted(space))})"
    return str(space)


def _bound_to_json(bound: np.ndarray) -> Any:
    """One value where all are equal, as for an image. JSON has no infinity, so that becomes text."""
    values = [value if np.isfinite(value) else str(value) for value in bound.ravel().tolist()]
    return values[0] if len(set(values)) == 1 else values


def _bound_from_json(bound: Any, shape: list[int], dtype: str) -> np.ndarray:
    values = np.array(bound, object).astype(dtype)
    return values.reshape(shape) if values.ndim else np.full(shape, values)


def bounds_of(space: Space) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest value."""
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
