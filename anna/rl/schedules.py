"""Schedules: values that change with the run's progress. They keep no state."""


def linear(start: float, end: float, share: float) -> float:
    """Interpolate from `start` at a share of 0 to `end` at 1. The share is clamped to that range."""
    return start + (end - start) * min(1.0, max(0.0, share))


def geometric(start: float, end: float, share: float) -> float:
    """Interpolate geometrically from `start` at a share of 0 to `end` at 1. Both must be above 0."""
    return float(start * (end / start) ** min(1.0, max(0.0, share)))
