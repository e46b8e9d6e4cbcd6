"""The Godot plugin: it registers Godot scenes, their settings, commands and exporters with anna."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anna
from anna.godot.project import find_project
from anna.godot.projects.exported import is_export, read_export
from anna.plugins.godot import generated
from anna.plugins.godot.kinds import anna_refine_scene as anna_refine_scene
from anna.plugins.godot.names import BUNDLED, bundled_spec, default_stages, find_spec
from anna.plugins.godot.pilot import PRETRAINED, PRETRAINED_2D

if TYPE_CHECKING:
    from anna import RunSettings

_SCENE_SUFFIXES = (".tscn", ".scn")


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [bundled_spec(name) for name in BUNDLED] + [generated.SPEC, generated.SPEC_2D]


@anna.hookimpl(trylast=True)
def anna_find_scene(name: str | None, settings: "RunSettings") -> anna.SceneSpec | None:
    return find_spec(name, settings)


@anna.hookimpl(trylast=True)
def anna_default_stages() -> list[str]:
    return default_stages()


@anna.hookimpl
def anna_models() -> list[anna.ModelSpec]:
    return [PRETRAINED, PRETRAINED_2D]


@anna.hookimpl
def anna_scene_change(manifest: Mapping[str, Any], scene: str) -> anna.Finding | None:
    if "geometry" not in manifest["about"]:
        return None
    from anna.plugins.godot.pilot.geometry import change_of  # imported late, to keep CLI start-up fast

    return change_of(manifest, scene)


@anna.hookimpl
def anna_settings() -> list[anna.SettingsSpec]:
    tools = [f"godot.preimport.{name}_bin" for name in ("editor", "blender", "fbx2gltf")]
    spec = anna.SettingsSpec(
        name="godot",
        settings="anna.plugins.godot.run_settings:GodotRunSettings",
        summary="The engine, the bridge and the nodes to play with.",
        flags={"engine": "NAME", "bridge": "NAME", "godot_bin": "FILE", "character": "SCENE"}
        | {"also": "LEVELS", "ignore": "PATTERN", "target": "PATTERN", "view": "NAME"}
        | {"launch": "", "port": "N"},
        command_flags={
            "doctor": ["godot_bin"],
            "export": ["engine", "godot_bin", "character", "target", "view"],
            "preimport": ["bridge", "godot_bin"],
        },
        per_stage=["engine", "bridge", "godot_bin", "also", "ignore", "target", "view", "launch", "port"],
        saved_in_models=["ignore", "target", "view", "plays"],
        for_own_scene=["view"],
        pinnable=["bridge", "character"],
        not_in_sweeps=["launch", "port"],
        programs=["godot_bin", *tools],
        launch_switches=["launch"],
    )
    return [spec]


@anna.hookimpl
def anna_targets() -> list[anna.TargetSpec]:
    return [
        anna.TargetSpec(name="direction_score", kind="min", bound=0.62, flag="--direction-target"),
        anna.TargetSpec(name="fast_success_score", kind="min", bound=0.45, flag="--fast-success-target"),
        anna.TargetSpec(name="wall_touch_ratio", kind="max", bound=0.18, flag="--wall-contact-max"),
    ]


@anna.hookimpl
def anna_needed_files(path: Path) -> list[Path]:
    """List what to copy to a cluster node for `path`: its Godot project, or an exported game's files."""
    if path.is_dir() or path.suffix in _SCENE_SUFFIXES:
        project = find_project(path if path.is_dir() else path.parent)
        return [project.root] if project else []
    with suppress(anna.InputError):  # the file is not a Godot export
        return read_export(path).files if is_export(path) else []
    return []


@anna.hookimpl
def anna_check_node(settings: Mapping[str, Any], folder: Path) -> None:
    """Raise if a sweep's trial needs Godot and this cluster node has no suitable version of it."""
    from anna.godot.engines import find_engine  # imported late, to keep CLI start-up fast

    levels = [folder / text for text in map(str, settings.values()) if text.endswith(_SCENE_SUFFIXES)]
    if levels or settings.get("character") or settings.get("engine") == "godot":
        find_engine(find_project(levels[0].parent) if levels else None, settings.get("godot_bin"))


@anna.hookimpl
def anna_checks() -> list[anna.CheckSpec]:
    return [anna.CheckSpec(name="godot", factory="anna.plugins.godot.checks:check", summary="Godot engines.")]


@anna.hookimpl
def anna_commands() -> list[anna.CommandSpec]:
    return [
        anna.CommandSpec(
            name="accept",
            factory="anna.plugins.godot.accept.command:accept",
            summary="Add chosen findings of a playtest to the baseline.",
        ),
        anna.CommandSpec(
            name="dock",
            factory="anna.plugins.godot.editor.command:dock",
            summary="List the commands behind the editor's dock.",
        ),
        anna.CommandSpec(
            name="generate",
            factory="anna.plugins.godot.generated.command:generate",
            summary="Write random levels as Godot scenes.",
        ),
        anna.CommandSpec(
            name="init",
            factory="anna.plugins.godot.init.command:init",
            summary="Add anna to a Godot project.",
        ),
        anna.CommandSpec(
            name="inspect",
            factory="anna.plugins.godot.inspecting.command:inspect",
            summary="Show what anna detects in a scene.",
        ),
        anna.CommandSpec(
            name="playtest",
            factory="anna.plugins.godot.playtest.command:playtest",
            summary="Find out whether a level can be played through.",
        ),
        anna.CommandSpec(
            name="replay",
            factory="anna.plugins.godot.replay.command:replay",
            summary="Play a playtest's tape again.",
        ),
    ]


@anna.hookimpl
def anna_exporters() -> list[anna.ExporterSpec]:
    return [
        anna.ExporterSpec(
            name="gdscript",
            factory="anna.plugins.godot.export.exporter:export",
            summary="A policy and a node for stock Godot 3 and 4.",
            layouts=("godot3", "godot4"),
            reader="anna.plugins.godot.export.playing:read",
            whole="anna.plugins.godot.export.exporter:export_whole",
        ),
        anna.ExporterSpec(
            name="links",
            factory="anna.plugins.godot.export.links:export",
            summary="A level's jumps and drops, as navigation links.",
        ),
        anna.ExporterSpec(
            name="odisea",
            factory="anna.plugins.godot.odisea.exporter:export",
            summary="Odisea's weights and golden files.",
            always_greedy=True,
        ),
    ]
