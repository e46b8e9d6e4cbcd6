"""The factory of every Godot level: it opens the level through the bridge that the run calls for."""

from pathlib import Path

from anna.core.scene import Scene, SceneContext
from anna.plugins.godot.character.scene import open_character
from anna.plugins.godot.names import warn_if_shadowing
from anna.plugins.godot.odisea import notices
from anna.plugins.godot.odisea.layout import BRIDGE_NODE, TARGET_NODE
from anna.plugins.godot.odisea.scene import OdiseaScene
from anna.plugins.godot.scene import LevelScene


def open_level(context: SceneContext, is_odisea: bool = False) -> Scene:
    """`is_odisea` says that the game has Odisea's bridge, which --bridge may overrule."""
    run = context.run
    if run.character:
        return open_character(context)
    if run.bridge == "odisea" or (run.bridge == "auto" and is_odisea):
        if run.bridge == "auto":
            notices.detected()
        level = Path(context.name)
        return OdiseaScene(context, level if level.is_absolute() else None)
    if not is_odisea:
        warn_if_shadowing(context.name)
        return LevelScene(context)

    # The game's bridge would open a port, and its target stands wherever the editor left it.
    scene = LevelScene(context, also_ignore=(BRIDGE_NODE, TARGET_NODE))
    scene.pinned = {**scene.pinned, "bridge": "anna"}
    return scene
