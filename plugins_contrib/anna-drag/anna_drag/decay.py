"""Linear, inverse and logarithmic decay schedules."""

import math

from anna.rl.schedules import linear
from anna_drag.settings import Decay


def decayed(kind: Decay, high: float, low: float, step: float, first: float = 1, last: float = 5000) -> float:
    """Return a value that falls from `high` at step `first` to `low` at `last`. Only "linear" reaches 0."""
    if step >= last:
        return low
    if step <= first:
        return high
    done, span = step - first, last - first
    share = math.log1p(done) / math.log1p(span) if kind == "log" else done / span
    return linear(high, low, share) if kind == "linear" else 1 / linear(1 / high, 1 / low, share)
