"""Replay buffers. The names here are those of `steps`, the usual kind."""

from anna.rl.replay.steps import NOBODY, Replay, Transitions

__all__ = ["NOBODY", "Replay", "Transitions"]
