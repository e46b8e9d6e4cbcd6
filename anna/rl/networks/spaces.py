"""Tests whether the built-in networks accept a Gymnasium space without conversion."""

import numpy as np
from gymnasium import Space, spaces


def is_plain(space: Space) -> bool:
    """Return whether `space` is a non-scalar Box, or a scalar or 1-D discrete space with values from 0."""
    if isinstance(space, spaces.Box):
        return bool(space.shape)
    is_choices = isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)
    return is_choices and len(space.shape or ()) < 2 and not np.any(getattr(space, "start", 0))
