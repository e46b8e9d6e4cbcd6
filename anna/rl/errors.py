"""Errors that any RL algorithm may raise."""

from anna.core.errors import RunError


class NotFiniteError(RunError):
    def __init__(self) -> None:
        super().__init__(
            "Training met a number that is not finite.",
            "Check the scene's observations and rewards for NaN or infinity, or lower the learning rate.",
        )
