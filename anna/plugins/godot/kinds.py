"""Detects how to train a Godot scene: Godot RL Agents, anna's addon, a character, Odisea or the pilot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from anna import InputError, SceneSpec, hookimpl
from anna.godot.project import find_project
from anna.godot.projects.addon_files import has_agent
from anna.godot.projects.exported import is_export
from anna.godot.scene_kind import SceneKind, SceneQuery
from anna.plugins.godot import agents, character, godot_rl, odisea, pilot
from anna.plugins.godot.export import nodes
from anna.plugins.godot.godot_rl.sync_node import find_sync_node, is_packed_for_godot_rl
from anna.plugins.godot.odisea.layout import BRIDGE_NODE, FIRST_SCENE, TARGET_NODE, has_bridge

if TYPE_CHECKING:
    from anna import RunSettings


def _bridge(settings: RunSettings) -> str:
    """The protocol to use. Setting `plays` implies "anna", the only protocol that supports it."""
    return "anna" if settings.bridge == "auto" and settings.plays != "auto" else settings.bridge


def _detect_godot_rl(query: SceneQuery) -> bool | Mapping[str, Any]:
    bridge, project = _bridge(query.settings), query.project
    if bridge == godot_rl.BRIDGE:
        return {"sync": project and find_sync_node(project, query.path)}
    if bridge != "auto":
        return False
    if not project:
        return is_packed_for_godot_rl(query.path) if query.is_export else query.name == godot_rl.RUNNING_GAME
    if query.settings.character or not (sync := find_sync_node(project, query.path)):
        return False
    return not has_agent(project, query.path) and {"sync": sync}


def _detect_agents(query: SceneQuery) -> bool:
    settings, project = query.settings, query.project
    if query.is_export or settings.plays == "agents":
        return True
    may_detect = settings.plays == "auto" and settings.bridge in ("auto", "anna") and not settings.character
    return bool(may_detect and project and has_agent(project, query.path))


def _detect_odisea(query: SceneQuery) -> bool:
    if (bridge := _bridge(query.settings)) != "auto":
        return bridge == "odisea"
    return has_bridge(query.project, query.path) if query.project else query.name.startswith(FIRST_SCENE)


def _detect_pilot(query: SceneQuery) -> bool | Mapping[str, Any]:
    """Accept any scene, and list other RL protocols' nodes to remove (listeners and Odisea's target)."""
    if query.project and (sync := find_sync_node(query.project, query.path)):
        return {"bridge_nodes": (sync.path,)}
    if query.project and has_bridge(query.project, query.path):
        return {"bridge_nodes": (BRIDGE_NODE, TARGET_NODE)}
    return True


PILOT = SceneKind(
    name="pilot",
    summary="A level for anna's pilot.",
    detect=_detect_pilot,
    factory="anna.plugins.godot.pilot.many_levels:open_levels",
    recommends=pilot.recommended_for,
    recommends_in_harness=pilot.IN_HARNESS,
    starts_from=pilot.PRETRAINED.name,
    recommends_for_fine_tuning=pilot.FINE_TUNING,
    node=nodes.NAVIGATOR,
    task="navigation",
)
KINDS = (
    SceneKind(
        name="godot-rl",
        summary="A game made for Godot RL Agents.",
        detect=_detect_godot_rl,
        factory="anna.plugins.godot.godot_rl.scene:GodotRLScene",
        recommends=godot_rl.recommended_for,
        node=nodes.SYNC,
    ),
    SceneKind(
        name="agents",
        summary="A scene with agents of its own.",
        detect=_detect_agents,
        factory="anna.plugins.godot.agents.scene:AgentScene",
        recommends=agents.RECOMMENDED,
        node=nodes.BRAIN,
        task="agent",
    ),
    SceneKind(
        name="character",
        summary="A level with the game's own character.",
        detect=lambda query: bool(query.settings.character),
        factory="anna.plugins.godot.character.scene:CharacterScene",
        recommends=lambda query: {
            **pilot.recommended_for(query),
            **character.recommended_for(query.settings),
        },
        recommends_in_harness=pilot.IN_HARNESS,
        starts_from=pilot.PRETRAINED.name,
        recommends_for_fine_tuning=lambda query: {
            **pilot.FINE_TUNING,
            **character.for_fine_tuning(query.settings),
        },
        node=nodes.CHARACTER_NAVIGATOR,
    ),
    SceneKind(
        name="odisea",
        summary="A scene of the game Odisea.",
        detect=_detect_odisea,
        factory="anna.plugins.godot.odisea.scene:OdiseaScene",
        recommends=odisea.RECOMMENDED,
    ),
    PILOT,
)


@hookimpl(trylast=True)
def anna_refine_scene(scene: SceneSpec, settings: RunSettings, extensions: Sequence[Any]) -> SceneSpec | None:
    """Set a Godot scene's factory, options and recommended settings from the first `SceneKind` to match."""
    if scene.factory != PILOT.factory:
        return None
    query, path = SceneQuery(scene.name, settings), Path(scene.name)
    kinds: Sequence[SceneKind] = KINDS
    if path.is_absolute():
        query = replace(query, is_export=is_export(path))
        query = query if query.is_export else replace(query, project=find_project(path.parent))
        if _bridge(settings) == "auto" and not settings.character:  # else the user chose a built-in kind
            kinds = [*_added(extensions), *KINDS]
    kind, found = next((kind, found) for kind in kinds if (found := kind.detect(query)))
    if any(settings.also) and kind is not PILOT:
        raise InputError(
            f"--also adds levels for the pilot, and this is a scene of the kind '{kind.name}'.",
            "Train on one level after another with `anna curriculum`, or clear the setting with --also ''.",
        )
    query = replace(query, options=found if isinstance(found, Mapping) else {})
    recommends, for_fine_tuning = (
        each(query) if callable(each) else each for each in (kind.recommends, kind.recommends_for_fine_tuning)
    )
    if (own := scene.recommends.get("timesteps")) and own < for_fine_tuning.get("timesteps", 0):
        for_fine_tuning = {**for_fine_tuning, "timesteps": own}  # an easy bundled level
    is_2d = kind.starts_from == pilot.PRETRAINED.name and pilot.view_of(query) != "3d"
    return replace(
        scene,
        factory=kind.factory,
        options=query.options,
        recommends=scene.recommends or recommends,  # only a bundled level has its own: its number of steps
        recommends_in_harness=kind.recommends_in_harness,
        starts_from=pilot.PRETRAINED_2D.name if is_2d else kind.starts_from,
        recommends_for_fine_tuning=for_fine_tuning,
    )


def kind_of_model(manifest: Mapping[str, Any], extensions: Sequence[Any]) -> SceneKind | None:
    """The `SceneKind` that a model was trained on, or None if its manifest names no known task."""
    task = "character" if "character" in manifest["about"] else manifest["about"].get("task")
    return next((kind for kind in (*KINDS, *_added(extensions)) if task == (kind.task or kind.name)), None)


def kind_of_scene(scene: SceneSpec, extensions: Sequence[Any]) -> SceneKind | None:
    """The `SceneKind` that `anna_refine_scene` chose, or None if the scene is not Godot's."""
    return next((kind for kind in (*KINDS, *_added(extensions)) if kind.factory == scene.factory), None)


def _added(extensions: Sequence[Any]) -> list[SceneKind]:
    return [each for each in extensions if isinstance(each, SceneKind)]
