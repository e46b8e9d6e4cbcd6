"""Errors that any RL algorithm may raise."""

from anna.core.errors import RunError


class NotFiniteError(RunError):
    def __init__(self) -> None:
        super().__init__(
            "Training met a number that is not finite.",
            "Lower the learning rate, or scale down observations and rewards that are very large.",
        )
