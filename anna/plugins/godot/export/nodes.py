"""The Godot node that is exported with each type of model. `anna --help` imports this, so keep it light."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna.godot.bridge.launch import SCRIPTS as TRAINING_SCRIPTS
from anna.godot.scene_kind import ExportNode

if TYPE_CHECKING:
    from anna import ExportJob

log = logging.getLogger(__name__)

SCRIPTS = Path(__file__).absolute().parent / "scripts"
POLICY_SCRIPTS = {name: SCRIPTS / name for name in ("policy.gd", "layer.gd")}
GUESSED_ADAPTER = "adapter.gd"
MAP = "map.gd"
BASE = "navigator_base.gd"
ROUTE_SCRIPTS = SCRIPTS / "route"

_BODIES = TRAINING_SCRIPTS / "bodies"


def sources_of(node: ExportNode, major: int) -> dict[str, str]:
    """The scripts of a node and of its policy that are the same for every model, by name."""
    files = {**POLICY_SCRIPTS, **node.scripts}
    return {
        name: file.with_name(file.name.format(major=major)).read_text("utf-8") for name, file in files.items()
    }


def _navigation_constants(job: ExportJob) -> dict[str, Any]:
    from anna.plugins.godot.export.navigators import constants

    return constants(job)


def _course(job: ExportJob, major: int) -> dict[str, str]:
    from anna.plugins.godot.export.navigators import course_scripts

    return course_scripts(job, major)


def _character_constants(job: ExportJob) -> dict[str, Any]:
    character = job.manifest["about"]["character"]
    return {**_navigation_constants(job), "ADAPTER": character["adapter"], "GAIT": character["gait"]}


def _course_and_adapter(job: ExportJob, major: int) -> dict[str, str]:
    from anna.plugins.godot.character.adapter import adapter_script
    from anna.plugins.godot.character.guess import Guess

    guessed = job.manifest["about"]["character"].get("guess")
    adapter = {GUESSED_ADAPTER: adapter_script(Guess(**guessed), major)} if guessed else {}
    return _course(job, major) | adapter


def _agent_constants(job: ExportJob) -> dict[str, Any]:
    from anna.godot.bridge.interface import Interface

    interface = job.manifest["about"]["interface"]
    own = Interface.model_validate(interface)
    widths = {"VECTOR_WIDTH": own.vector_width, "MASK_WIDTH": own.options * own.masked}
    return {"SENSES": interface["senses"], "ACTIONS": interface["actions"], **widths}


def _sync_constants(job: ExportJob) -> dict[str, Any]:
    if job.manifest["pinned"].get("godot.godot_rl.own_action_repeat"):
        log.warning("The game's own action repeat is not known. If it is not 8, set ticks_per_decision.")
    return {**_agent_constants(job), "POLICIES": job.manifest["about"]["policies"]}


def _navigator(usage: str, scripts: Mapping[str, Path], **rest: Any) -> ExportNode:
    """`usage` has DIMENSIONS in place of 2D or 3D."""
    shared = {
        **{name: SCRIPTS / name for name in ("wayfinder.gd", "navigation.gd", "sight.gd", "watchdog.gd")},
        BASE: SCRIPTS / "navigator_base{major}.gd",
        "actors.gd": _BODIES / "actors.gd",
        "godot.gd": TRAINING_SCRIPTS / "godot{major}.gd",
        **scripts,
    }
    own = {"space.gd": _BODIES / "space_3d.gd", "rig.gd": _BODIES / "rig.gd"}
    own_2d = {"space.gd": _BODIES / "space_2d.gd"} | {n: _BODIES / n for n in ("rig_2d.gd", "legs_2d.gd")}
    node = partial(ExportNode, entry="navigator.gd", plays_in_eval=True, **rest)
    in_2d = node(usage=usage.replace("DIMENSIONS", "2D"), scripts=shared | own_2d)
    return node(usage=usage.replace("DIMENSIONS", "3D"), scripts=shared | own, in_2d=in_2d)


POLICY_ALONE = ExportNode(entry="policy.gd", usage="load {}, call new(), and give act() each observation.")
NAVIGATOR = _navigator(
    "attach {} to a DIMENSIONS node, give the node something to show, and call set_target().",
    {"navigator.gd": SCRIPTS / "navigator.gd", "pilot.gd": _BODIES / "pilot.gd"},
    constants=_navigation_constants,
    generated=_course,
)
CHARACTER_NAVIGATOR = _navigator(
    "give the character's body a DIMENSIONS node as a child, attach {} to that, and call set_target().",
    {
        "navigator.gd": SCRIPTS / "character_navigator.gd",
        **{name: _BODIES / name for name in ("character.gd", "character_controls.gd")},
    },
    constants=_character_constants,
    generated=_course_and_adapter,
)
BRAIN = ExportNode(
    entry="brain.gd",
    usage="give the agent, or a node above it, a Node as a child, and attach {} to that.",
    scripts={
        **{name: SCRIPTS / name for name in ("brain.gd", "interface.gd")},
        "brain_base.gd": SCRIPTS / "brain_base{major}.gd",
    },
    constants=_agent_constants,
    plays_in_eval=True,
)
SYNC = ExportNode(
    entry="sync.gd",
    usage="attach {} to the Sync node, in place of the plugin's script.",
    scripts={name: SCRIPTS / name for name in ("interface.gd", "sync.gd")},
    constants=_sync_constants,
)
