"""Godot levels as scenes: the stock pilot learns to reach goals, in the engine or in its twin."""

import anna
from anna.plugins.godot.names import BUNDLED, bundled_spec, find_spec


@anna.hookimpl
def anna_scenes() -> list[anna.SceneSpec]:
    return [bundled_spec(name) for name in BUNDLED]


@anna.hookimpl(trylast=True)
def anna_find_scene(name: str | None) -> anna.SceneSpec | None:
    return find_spec(name)


@anna.hookimpl
def anna_checks() -> list[anna.CheckSpec]:
    return [anna.CheckSpec(name="godot", factory="anna.plugins.godot.checks:check", summary="Godot engines.")]
