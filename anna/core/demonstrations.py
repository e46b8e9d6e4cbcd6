"""Recorded play, as an algorithm learns from it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

    from anna.core.step import Observation


@dataclass(frozen=True)
class Demonstrations:
    """One row for each decision. The rows of an episode are adjacent, and in order."""

    obs: Observation
    actions: np.ndarray
    following: Observation  # what each action led to, within its episode
    starts: np.ndarray  # true at the first decision of each episode
