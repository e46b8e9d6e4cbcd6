"""Reads the settings of Godot RL Agents' Sync node from a game's files, as the protocol omits them."""

import mmap
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from anna import InputError
from anna.godot.project import Project
from anna.godot.projects.addon_files import AGENT_SCRIPT
from anna.godot.projects.exported import read_export
from anna.godot.projects.scene_text import Node, SceneReader
from anna.plugins.godot.godot_rl import USUAL_REPEAT

Mode = Literal["Human", "Training", "Onnx Inference"]

_SYNC_MODES: dict[int | None, Mode] = {0: "Human", 2: "Onnx Inference"}
_CONTROLLER_TRAINS = 2  # "Training" in a controller's enum, which starts with "inherit"
_PACKED_SCRIPT = b"godot_rl_agents/sync.gd"


@dataclass(frozen=True)
class SyncNode:
    path: str  # in its scene
    action_repeat: int | None  # None if the files do not tell
    mode: Mode  # also "Training" if any controller is set to train
    reset_after: int | None  # the ticks after which a controller restarts its episode
    has_cameras: bool


def find_sync_node(project: Project, scene: Path) -> SyncNode | None:
    """Find the sync node by the text of its script, since older games keep their own copy of the script."""
    by_path = SceneReader(project).nodes(scene)
    syncs = (
        path
        for path, node in by_path.items()
        if _has_code(node, '"env_info"') and _has_code(node, '"handshake"')
    )
    if (path := next(syncs, None)) is None:
        return None
    sync, nodes = by_path[path], by_path.values()
    controllers = [node for node in nodes if _has_code(node, "func get_action_space")]
    limits = [_reset_after(node) for node in controllers]
    return SyncNode(
        path=path,
        # In Godot 3, the Sync node overwrites its own action_repeat setting at start-up.
        action_repeat=USUAL_REPEAT if project.major == 3 else _number(sync, "action_repeat") or None,
        mode=_mode(sync, controllers),
        reset_after=max(filter(None, limits)) if limits and all(limits) else None,
        has_cameras=any(_has_code(node, "func get_camera_pixel_encoding") for node in nodes),
    )


def is_packed_for_godot_rl(export: Path) -> bool:
    """Whether an exported game contains Godot RL Agents' Sync script and lacks anna's addon."""
    try:
        with (
            read_export(export).pack.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as pack,
        ):
            own = AGENT_SCRIPT.removeprefix("res://").encode()
            return pack.find(_PACKED_SCRIPT) >= 0 and pack.find(own) < 0
    except (InputError, OSError):  # the error is reported later, when the scene is opened
        return False


def _mode(sync: Node, controllers: Sequence[Node]) -> Mode:
    if any(_number(node, "control_mode") == _CONTROLLER_TRAINS for node in controllers):
        return "Training"
    if not _has_code(sync, "control_mode") and sync.properties.get("onnx_model_path", "").strip('"'):
        return "Onnx Inference"  # old plugin versions have no modes, and infer if a model path is set
    return _SYNC_MODES.get(_number(sync, "control_mode"), "Training")


def _reset_after(controller: Node) -> int | None:
    """The controller's episode limit in ticks. None if its `_physics_process` does not apply the limit."""
    tick = next((text for text in controller.scripts if "func _physics_process" in text), "")
    return _number(controller, "reset_after") if "reset_after" in tick or "super" in tick else None


def _number(node: Node, name: str) -> int | None:
    """Read a node's integer variable: a script's assignment, else the scene's value, else the default."""
    code = "\n".join(node.scripts)
    assigned = re.search(rf"^\s+{name}\s*=\s*(\d[\d_]*)\s*(?:#.*)?$", code, re.MULTILINE)
    default = re.search(rf"^[^#\n]*\bvar {name}\b[^=\n]*=\s*(\d[\d_]*)", code, re.MULTILINE)
    text = assigned[1] if assigned else node.properties.get(name) or (default[1] if default else "")
    return int(digits) if (digits := text.replace("_", "")).isdecimal() else None


def _has_code(node: Node, words: str) -> bool:
    return any(words in text for text in node.scripts)
