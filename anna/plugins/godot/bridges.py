"""The factory of every Godot level: it opens the level through the bridge that the run calls for."""

from pathlib import Path

from anna import InputError, Scene, SceneContext
from anna.godot.projects.exported import is_export
from anna.plugins.godot.agents.scene import AgentScene
from anna.plugins.godot.character.scene import open_character
from anna.plugins.godot.godot_rl import BRIDGE as GODOT_RL
from anna.plugins.godot.godot_rl.scene import GodotRLScene
from anna.plugins.godot.godot_rl.sync_node import SyncNode
from anna.plugins.godot.names import BUNDLED, chosen_bridge, warn_if_shadowing
from anna.plugins.godot.odisea import notices
from anna.plugins.godot.odisea.layout import BRIDGE_NODE, TARGET_NODE
from anna.plugins.godot.odisea.scene import OdiseaScene
from anna.plugins.godot.pilot.scene import LevelScene


def open_level(
    context: SceneContext,
    is_odisea: bool = False,
    has_agents: bool = False,
    is_godot_rl: bool = False,
    sync: SyncNode | None = None,
) -> Scene:
    """The flags say what the game's files suggest, which --bridge and `plays` may overrule."""
    run, plays = context.run, context.run.plays
    bridge = chosen_bridge(run)
    if bridge == GODOT_RL or (bridge == "auto" and is_godot_rl):
        return GodotRLScene(context, sync)
    if is_export(Path(context.name)) and context.name not in BUNDLED:
        if run.character or plays == "pilot" or run.bridge not in ("auto", "anna"):
            raise InputError(
                "An exported game can train only agents of its own, through anna's addon or a sync node.",
                "For anything else, name a scene of its project with --scene.",
            )
        return AgentScene(context)
    if plays == "agents" or (plays == "auto" and has_agents):
        if context.name in BUNDLED:
            raise InputError(f"{context.name} has no agents of its own.", "Leave out plays.")
        return AgentScene(context)
    if run.character:
        return open_character(context)
    if bridge == "odisea" or (bridge == "auto" and is_odisea):
        if run.bridge == "auto":
            notices.detected()
        level = Path(context.name)
        return OdiseaScene(context, level if level.is_absolute() else None)
    if not (is_odisea or sync):
        warn_if_shadowing(context.name)
        return LevelScene(context)

    # The game's bridge would open a port, and Odisea's target stands wherever the editor left it.
    scene = LevelScene(context, also_ignore=(sync.path,) if sync else (BRIDGE_NODE, TARGET_NODE))
    scene.pinned = {**scene.pinned, "bridge": "anna"}
    return scene
