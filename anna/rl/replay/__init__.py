"""Replay buffers. This package re-exports the usual buffer, which replays single steps."""

from anna.rl.replay.steps import NOBODY, Replay, Transitions

__all__ = ["NOBODY", "Replay", "Transitions"]
