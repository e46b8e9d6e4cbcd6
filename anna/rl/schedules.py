"""Values that change over a run. Each follows from how far the run is, and so keeps no state."""


def linear(start: float, end: float, share: float) -> float:
    """From `start` at a share of 0 to `end` at 1, and level outside."""
    return start + (end - start) * min(1.0, max(0.0, share))


def geometric(start: float, end: float, share: float) -> float:
    """The same, by a constant factor. Both ends must be above 0."""
    return float(start * (end / start) ** min(1.0, max(0.0, share)))
