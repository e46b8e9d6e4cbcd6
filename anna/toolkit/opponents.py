"""Helpers for a scene that loads and plays the `--opponent` itself."""

from anna.training.scenes.opponents import is_model, read_rival, unknown_opponent

__all__ = ["is_model", "read_rival", "unknown_opponent"]
