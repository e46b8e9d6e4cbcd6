"""Replay buffers. This package re-exports `Replay`, the buffer of single steps."""

from anna.rl.replay.steps import NOBODY, Replay, Transitions

__all__ = ["NOBODY", "Replay", "Transitions"]
