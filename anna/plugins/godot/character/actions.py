"""The project's input actions."""

from anna.godot.player.actions import input_map

__all__ = ["input_map"]
