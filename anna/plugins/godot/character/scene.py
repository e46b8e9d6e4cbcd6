"""A Godot level as a scene, with the game's own character in it."""

from anna.core.scene import Scene, SceneContext
from anna.plugins.godot.scene import LevelScene


def open_character(context: SceneContext) -> Scene:
    return LevelScene(context)
