"""Checks on one step of a scene. Each returns a phrase that describes the fault, or "" if there is none."""

from collections.abc import Iterator, Mapping

import numpy as np
from gymnasium import Space, spaces

from anna.core.scene import Scene
from anna.core.spaces import bounds_of
from anna.core.step import Observation, Step

_TOLERANCE = 1e-4  # a physics engine need not round the same way twice


def misfit(step: Step, scene: Scene) -> str:
    for name in ("reward", "terminated", "truncated"):
        if (shape := np.shape(getattr(step, name))) != (scene.rows,):
            return f"{name} has the shape {shape} instead of {(scene.rows,)}"
    living = step.living
    fault = _outside("observation", step.obs, scene.observation_space, living)
    if not fault and step.final_obs is not None:
        cut_short = living & np.asarray(step.truncated, bool)  # final_obs is only used after truncation
        fault = _outside("last observation", step.final_obs, scene.observation_space, cut_short)
    if not fault and step.final_obs is None and np.any(step.truncated):
        fault = "an episode was truncated with no final_obs to bootstrap from"
    if not fault and scene.state_space is not None:
        fault = _outside("state", step.state, scene.state_space, np.ones(scene.games, bool))
    return fault


def not_finite(step: Step) -> str:
    for name, array in _arrays(step).items():
        if array.dtype.kind == "f" and (bad := ~np.isfinite(array)).any():
            return _first(name, array, bad)
    return ""


def unlearnable(step: Step, acted: np.ndarray | None, first_row: int) -> str:
    """As `not_finite`, but only among the values that a learner uses. `acted` is the last step's `alive`."""
    counted = {
        "observation": (step.obs, step.alive),
        "reward": (step.reward, acted),
        "last observation": (step.final_obs, step.truncated),
        "state": (step.state, None),
    }
    for part, (value, rows) in counted.items():
        for name, array in _leaves(part, value):
            if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
                if rows is not None:
                    finite[~np.asarray(rows, bool)] = True
                if not finite.all():
                    return _first(name, array, ~finite, first_row)
    return ""


def difference(first: Step, second: Step) -> str:
    """Name the first array, such as "reward", that differs between two steps, or return "" if none does."""
    others = _arrays(second)
    for name, array in _arrays(first).items():
        other = others.get(name, np.zeros(0))
        if array.shape != other.shape or not np.allclose(array, other, atol=_TOLERANCE, equal_nan=True):
            return name
    return ""


def _outside(name: str, value: Observation, space: Space, counted: np.ndarray) -> str:
    """Describe how `value` fails to fit `space`. Only the `counted` rows must lie within the bounds."""
    if isinstance(space, spaces.Dict):
        if not isinstance(value, Mapping) or set(value) != set(space):
            return f"the {name} does not have just the keys {', '.join(space)}"
        faults = (_outside(f"{name} '{key}'", value[key], space[key], counted) for key in space)
        return next(filter(None, faults), "")
    if not isinstance(value, np.ndarray):
        return f"the {name} is a {type(value).__name__} instead of an array"
    if value.shape != (shape := (len(counted), *(space.shape or ()))):
        return f"the {name} has the shape {value.shape} instead of {shape}"
    if not np.can_cast(value.dtype, np.dtype(space.dtype)):
        return f"the {name} has the type {value.dtype} instead of {space.dtype}"
    low, high = (bound.astype(float) for bound in bounds_of(space))
    beyond = (value < low - _TOLERANCE) | (value > high + _TOLERANCE)
    beyond[~counted] = False
    return f"{_first(name, value, beyond)}, outside {space}" if beyond.any() else ""


def _arrays(step: Step) -> dict[str, np.ndarray]:
    parts = {
        "observation": step.obs,
        "reward": step.reward,
        "last observation": step.final_obs,
        "state": step.state,
    }
    return dict(leaf for name, value in parts.items() for leaf in _leaves(name, value))


def _leaves(name: str, value: Observation | None) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, Mapping):
        yield from ((f"{name} '{key}'", np.asarray(each)) for key, each in value.items())
    elif value is not None:
        yield name, np.asarray(value)


def _first(name: str, array: np.ndarray, marked: np.ndarray, first_row: int = 0) -> str:
    row, *within = np.argwhere(np.atleast_1d(marked))[0].tolist()
    return f"{name}{within or ''} of row {first_row + row} is {np.atleast_1d(array)[row, *within]:g}"
