"""Which spaces the stock networks take as they are."""

import numpy as np
from gymnasium import Space, spaces


def is_plain(space: Space) -> bool:
    """Return whether a space is an array of numbers, or a flat list of discrete choices from 0."""
    if isinstance(space, spaces.Box):
        return bool(space.shape)
    is_choices = isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)
    return is_choices and len(space.shape or ()) < 2 and not np.any(getattr(space, "start", 0))
