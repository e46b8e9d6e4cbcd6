"""Godot levels as scenes: the stock pilot learns to reach goals, in the engine or in its twin."""

from typing import TYPE_CHECKING

import anna
from anna.plugins.godot.names import BUNDLED, bundled_spec, default_stages, find_spec

if TYPE_CHECKING:
    from anna import RunSettings


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [bundled_spec(name) for name in BUNDLED]


@anna.hookimpl(trylast=True)
def anna_find_scene(name: str | None, settings: "RunSettings") -> anna.SceneSpec | None:
    return find_spec(name, settings)


@anna.hookimpl(trylast=True)
def anna_default_stages() -> list[str]:
    return default_stages()


@anna.hookimpl
def anna_checks() -> list[anna.CheckSpec]:
    return [anna.CheckSpec(name="godot", factory="anna.plugins.godot.checks:check", summary="Godot engines.")]


@anna.hookimpl
def anna_commands() -> list[anna.CommandSpec]:
    return [
        anna.CommandSpec(
            name="init",
            factory="anna.plugins.godot.init.command:init",
            summary="Add anna to a Godot project.",
        ),
        anna.CommandSpec(
            name="playtest",
            factory="anna.plugins.godot.playtest.command:playtest",
            summary="Find a level's holes, traps and sealed rooms.",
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
        ),
        anna.ExporterSpec(
            name="odisea",
            factory="anna.plugins.godot.odisea.exporter:export",
            summary="Odisea's weights and golden files.",
        ),
    ]
