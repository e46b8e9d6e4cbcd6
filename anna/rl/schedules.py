"""Schedules: values that change with the run's progress. They keep no state."""


def linear(start: float, end: float, share: float) -> float:
    """Interpolate from `start` to `end` as `share` goes from 0 to 1. `share` is clamped to that range."""
    return start + (end - start) * min(1.0, max(0.0, share))


def geometric(start: float, end: float, share: float) -> float:
    """Interpolate geometrically from `start` to `end`, both above 0, as `share` goes from 0 to 1."""
    return float(start * (end / start) ** min(1.0, max(0.0, share)))
