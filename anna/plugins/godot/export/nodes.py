"""The node that acts on a policy, chosen by the task that the model was trained on."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from anna import ExportJob
from anna.godot.bridge.launch import SCRIPTS as TRAINING_SCRIPTS
from anna.nav.episodes.controls import Controls
from anna.nav.episodes.layout import layout_of
from anna.nav.settings import PilotSettings
from anna.plugins.godot.agents.scene import AgentScene
from anna.plugins.godot.character.adapter import adapter_script
from anna.plugins.godot.character.guess import Guess
from anna.plugins.godot.character.scene import CharacterScene
from anna.plugins.godot.godot_rl.export import SYNC_SCRIPT, sync_constants
from anna.plugins.godot.pilot.scene import LevelScene

SCRIPTS = Path(__file__).absolute().parent / "scripts"
GUESSED_ADAPTER = "adapter.gd"


@dataclass(frozen=True, kw_only=True)
class Node:
    entry: str  # the script that a game uses
    usage: str  # what to do with it, which stands for {}
    scripts: Mapping[str, Path]  # sources by their name in the export; {major} stands for 3 or 4
    constants: Callable[[ExportJob], Mapping[str, Any]] = lambda job: {}  # for model.gd
    written: Callable[[ExportJob, int], Mapping[str, str]] = lambda job, major: {}  # further scripts, by name
    scene: type[LevelScene | AgentScene] | None = None  # in which `anna eval` has the node play by itself


def _navigation_constants(job: ExportJob) -> dict[str, Any]:
    about = job.manifest["about"]
    layout_of(about)  # navigation.gd knows the same layouts
    pilot = PilotSettings.model_validate(about["pilot"])
    controls = Controls(pilot)
    is_discrete = isinstance(controls.space, spaces.Discrete)
    return {
        "BODY": about["body"],
        "COLLISION_MASK": about["body"]["collision_mask"],
        "GOAL_RADIUS": about["goal_radius"],
        "GOALS_ALOFT": about.get("goals_aloft", False),
        "WALK_SPEED": pilot.walk_speed,
        "SPRINT_SPEED": pilot.sprint_speed,
        "TURN_SPEED": math.radians(pilot.turn_speed),
        "MOVES": controls(np.arange(spaces.flatdim(controls.space))) if is_discrete else [],
    }


def _character_constants(job: ExportJob) -> dict[str, Any]:
    character = job.manifest["about"]["character"]
    return {**_navigation_constants(job), "ADAPTER": character["adapter"], "GAIT": character["gait"]}


def _guessed_adapter(job: ExportJob, major: int) -> dict[str, str]:
    """For a character that was trained with no adapter file."""
    guessed = job.manifest["about"]["character"].get("guess")
    return {GUESSED_ADAPTER: adapter_script(Guess(**guessed), major)} if guessed else {}


def _agent_constants(job: ExportJob) -> dict[str, Any]:
    interface = job.manifest["about"]["interface"]
    return {"SENSES": interface["senses"], "ACTIONS": interface["actions"]}


POLICY_ALONE = Node(
    entry="policy.gd",
    usage="load {}, call new(), and give act() each observation.",
    scripts={name: SCRIPTS / name for name in ("policy.gd", "layer.gd")},
)

_WAYFINDING = {
    **POLICY_ALONE.scripts,
    **{name: SCRIPTS / name for name in ("wayfinder.gd", "navigation.gd", "sight.gd")},
    "navigator_base.gd": SCRIPTS / "navigator_base{major}.gd",
    **{name: TRAINING_SCRIPTS / "bodies" / name for name in ("rig.gd", "actors.gd")},
    "godot.gd": TRAINING_SCRIPTS / "godot{major}.gd",
}

NODES = {
    "navigation": Node(
        entry="navigator.gd",
        usage="attach {} to a 3D node, give the node a mesh, and call set_target().",
        scripts={
            **_WAYFINDING,
            "navigator.gd": SCRIPTS / "navigator.gd",
            "pilot.gd": TRAINING_SCRIPTS / "bodies/pilot.gd",
        },
        constants=_navigation_constants,
        scene=LevelScene,
    ),
    "character": Node(
        entry="navigator.gd",
        usage="give the character's body a 3D node as a child, attach {} to that, and call set_target().",
        scripts={
            **_WAYFINDING,
            "navigator.gd": SCRIPTS / "character_navigator.gd",
            **{
                name: TRAINING_SCRIPTS / "bodies" / name for name in ("character.gd", "character_controls.gd")
            },
        },
        constants=_character_constants,
        written=_guessed_adapter,
        scene=CharacterScene,
    ),
    "agent": Node(
        entry="brain.gd",
        usage="give the agent, or a node above it, a Node as a child, and attach {} to that.",
        scripts={
            **POLICY_ALONE.scripts,
            **{name: SCRIPTS / name for name in ("brain.gd", "interface.gd")},
            "brain_base.gd": SCRIPTS / "brain_base{major}.gd",
        },
        constants=_agent_constants,
        scene=AgentScene,
    ),
    "godot-rl": Node(
        entry="sync.gd",
        usage="attach {} to the Sync node, in place of the plugin's script.",
        scripts={**POLICY_ALONE.scripts, "interface.gd": SCRIPTS / "interface.gd", "sync.gd": SYNC_SCRIPT},
        constants=sync_constants,
    ),
}


def node_for(manifest: Mapping[str, Any]) -> Node:
    about = manifest["about"]
    task = "character" if "character" in about else about.get("task")
    return NODES.get(task, POLICY_ALONE)
