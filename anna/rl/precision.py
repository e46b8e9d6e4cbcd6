"""Networks compute in float32, and Apple's MPS device refuses even to be handed float64."""

import numpy as np
from gymnasium import Space, spaces


def single(array: np.ndarray) -> np.ndarray:
    """Convert a float64 array to float32, and return any other array as it is."""
    return array.astype(np.float32) if array.dtype == np.float64 else array


def single_space(space: Space) -> Space:
    """The space of what `single` makes of the observations in `space`."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, single_space(part)) for key, part in space.items()])
    if isinstance(space, spaces.Box) and space.dtype == np.float64:
        with np.errstate(over="ignore"):  # a bound beyond float32's range becomes infinite
            return spaces.Box(single(space.low), single(space.high))
    return space
