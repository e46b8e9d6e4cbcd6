"""Opens a scene for long enough to describe it."""

from typing import Any

from anna import Request, Scene
from anna.plugins.godot.inspecting.levels import describe_level
from anna.plugins.godot.kinds import kind_of_scene
from anna.plugins.godot.pilot.scene import LevelScene
from anna.toolkit.jobs import unstarted_scene


def inspect_scene(request: Request) -> dict[str, Any]:
    """The report of --json. Its `facts` are the same in words, by label."""
    config = request.resolve()
    kind = kind_of_scene(config.scene, request.registry.extensions.specs)
    with unstarted_scene(config) as scene:
        found = describe_level(scene) if isinstance(scene, LevelScene) else _describe_spaces(scene)
    summary = (kind.summary or kind.name) if kind else config.scene.summary
    found["facts"] = {label: text for label, text in {"Kind": summary, **found["facts"]}.items() if text}
    return {"scene": config.scene.name, "kind": kind and kind.name, **found}


def _describe_spaces(scene: Scene) -> dict[str, Any]:
    scene.discover()
    facts = {"Senses": str(scene.observation_space), "Actions": str(scene.action_space)}
    if interface := scene.about.get("interface"):
        facts = {label: ", ".join(each["name"] for each in interface[label.lower()]) for label in facts}
    return {"facts": facts}
