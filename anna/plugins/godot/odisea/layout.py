"""Recognises the game Odisea's project and names its RL scenes. Every command imports this light module."""

from pathlib import Path

from anna.godot.project import Project
from anna.godot.projects.scene_text import read_text, sections

FIRST_SCENE = "TestScene_RL"
BRIDGE_NODE = "AnnaBridge"
TARGET_NODE = "RL_Target"

_FOLDER = Path("core_v2", "tests")
# Easiest first.
RL_SCENES = [FIRST_SCENE + end for end in ("", "_2", "_3", "_3_Door", "_4_TwoFloorRoom", "_BaseTerrace")]


def has_bridge(project: Project, level: Path) -> bool:
    """Whether the AnnaBridge node is in `level`, or in TestScene_RL, which counts for every level."""
    candidates = (level, project.root / _FOLDER / f"{FIRST_SCENE}.tscn")
    return project.major == 3 and any(map(_holds_bridge, candidates))


def _holds_bridge(scene: Path) -> bool:
    return any(
        each.tag == "node" and each.attributes.get("name") == BRIDGE_NODE
        for each in sections(read_text(scene))
    )
