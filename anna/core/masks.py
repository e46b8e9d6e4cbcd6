"""Action masks. A scene forbids options through the key `action_mask` of a dict observation.

The mask has one number for each option, in the order of the actions: 1 if it is allowed, and 0 if it is not.
"""

import numpy as np
from gymnasium import Space, spaces

MASK = "action_mask"
FORBIDDEN = -1e9  # the score of a masked option; finite, so that 0 × log(0) stays 0


def has_mask(observations: Space, actions: Space) -> bool:
    mask = observations.get(MASK) if isinstance(observations, spaces.Dict) else None
    return (
        isinstance(mask, spaces.Box | spaces.MultiBinary)
        and isinstance(actions, spaces.Discrete | spaces.MultiDiscrete | spaces.Box)
        and mask.shape == (spaces.flatdim(actions),)
    )


def masked_scores(scores: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.where(mask > 0, scores, np.float32(FORBIDDEN))


def masked_values(values: np.ndarray, mask: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Where a Box holds the scores of options, put masked ones below its bounds, so that they never win."""
    return np.where(mask.reshape(values.shape) > 0, values, low - 1).astype(values.dtype)
