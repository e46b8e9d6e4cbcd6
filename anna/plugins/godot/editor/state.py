"""What the dock offers for a scene: the command behind each button, and the last playtest."""

import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from anna import Config, InputError, Request
from anna.godot.engines import find_engine
from anna.godot.project import Project, find_project
from anna.godot.scene_kind import SceneKind
from anna.plugins.godot.editor.models import Choice, chosen_model, model_out
from anna.plugins.godot.export.nodes import NAVIGATOR
from anna.plugins.godot.kinds import PILOT, kind_of_scene
from anna.plugins.godot.playtest.folder import OVERLAY_FILE, REPORT_FILE, USUAL_HOME
from anna.plugins.godot.playtest.gate.baseline import FILE_NAME, Baseline
from anna.plugins.godot.playtest.gate.record import LevelRecord
from anna.plugins.godot.playtest.overlay import Overlay, level_digest

log = logging.getLogger(__name__)

DOCK_VERSION = 1  # addon/session.gd has the same number


def dock_state(request: Request, editor: Path | None) -> dict[str, Any]:
    config = request.resolve()
    level = Path(config.scene.name)
    kind = kind_of_scene(config.scene, request.registry.extensions.specs)
    if not (kind and level.is_absolute() and (project := find_project(level.parent))):
        raise InputError(f"{config.scene.name} is not a scene of a Godot project.", "Name one with --scene.")
    engine, key = _engine_flags(project, editor), project.res_path(level)
    folder = _playtest_folder(request, project, level)
    model = chosen_model(config, _short_name(project, level))
    return {
        "version": DOCK_VERSION,
        "scene": key,
        "kind": kind.name,
        "model": model.summary if model else "",
        "actions": _actions(config, kind, project, model, folder, engine),
        "playtest": _last_playtest(project, key, folder, engine),
    }


def _engine_flags(project: Project, editor: Path | None) -> list[str]:
    """An editor that a launcher started may name another program as its own. anna then looks for Godot."""
    with suppress(InputError):
        return ["--godot-bin", str(find_engine(project, str(editor)).path)] if editor else []
    return []


def _short_name(project: Project, level: Path) -> str:
    """A name for a level's model and export: its own, with its folders if another scene has that name."""
    namesakes = [each for each in project.files() if each.name.casefold() == level.name.casefold()]
    path = project.res_path(level.with_suffix("")).removeprefix("res://")
    return re.sub(r"[^\w-]+", "-", path if len(namesakes) > 1 else level.stem)


def _playtest_folder(request: Request, project: Project, level: Path) -> Path:
    """The folder that `anna playtest` uses, unless that holds the playtest of a namesake."""
    home = request.file.beside(USUAL_HOME).absolute()
    own = home / _short_name(project, level)
    with suppress(InputError):
        if not own.exists() and Overlay.load(home / level.stem).scene == project.res_path(level):
            return home / level.stem
    return own


def _actions(
    config: Config, kind: SceneKind, project: Project, model: Choice | None, folder: Path, engine: list[str]
) -> dict[str, dict[str, Any]]:
    name, scene = _short_name(project, Path(config.scene.name)), ["--scene", config.scene.name, *engine]
    trained, out = model_out(config, name), project.root / "ai" / name
    demos = config.request.file.beside("agents/demos").absolute() / f"{name}.jsonl"
    learns = config.algorithm.imitates and demos.is_file() and not config.run.demos
    taught, source = (
        (["--demos", str(demos)], f", starting from your play in {demos.name}") if learns else ([], "")
    )
    who, playing = (model.title, ["--model", model.argument, *scene]) if model else ("", [])
    export = ["export", *playing, "--format", "gdscript", "--out", str(out)]
    offers = {
        "inspect": (["inspect", *scene], "Read the scene again."),
        "playtest": (["playtest", *scene, "--out", str(folder)], "Search the level for faults."),
        "train": (["train", *scene, *taught, "--model-out", str(trained)], f"Train {trained.name}{source}."),
        "watch": (["eval", *playing, "--watch"], f"Watch {who} in a window."),
        "record": (
            ["record", *scene, "--out", str(demos)],
            "Play in a window, and keep your play for Train.",
        ),
        "export": (export, f"Export {who} to {project.res_path(out)}, as GDScript."),
        "navigator": (export, f"Export {who}, and add a node that follows the player."),
    }
    offers |= {action: ([], reason) for action, reason in _refusals(kind, model).items()}
    actions = {action: {"arguments": words, "hint": hint} for action, (words, hint) in offers.items()}
    actions["navigator"]["script"] = project.res_path(out / NAVIGATOR.entry)
    return actions


def _refusals(kind: SceneKind, model: Choice | None) -> dict[str, str]:
    """The buttons that are off, each with the reason."""
    reasons = {} if model else dict.fromkeys(("watch", "export"), "Train a model first.")
    if not kind.starts_from:
        reasons["playtest"] = "A playtest is for a level, and this scene has agents of its own."
    if kind.name != "agents":
        reasons["record"] = "Recording is for a scene with agents of its own."
    if kind is not PILOT:
        reasons["navigator"] = "A navigator is for a level that anna's pilot plays. Use Export."
    return reasons


def _last_playtest(project: Project, key: str, folder: Path, engine: list[str]) -> dict[str, Any] | None:
    if not (folder / OVERLAY_FILE).exists():
        return None
    try:
        overlay = Overlay.load(folder)
    except InputError as error:
        log.warning("%s", error)
        return None
    if overlay.scene != key:
        return None
    record = LevelRecord()
    try:
        record = Baseline.load_if_any(project.root / FILE_NAME).levels.get(key, record)
    except InputError as error:
        log.warning("%s", error)

    items = []
    for item in overlay.items:
        is_accepted = overlay.is_accepted(item, record)
        is_open = item.acceptance and not is_accepted
        items.append(
            {
                "accepted": is_accepted,
                "accept": ["accept", str(folder), str(item.number)] if is_open else [],
                "replay": ["replay", str(folder / item.tape), "--watch", *engine] if item.tape else [],
            }
        )
    return {
        "overlay": str(folder / OVERLAY_FILE),
        "report": str(folder / REPORT_FILE),
        "is_stale": overlay.digest != level_digest(project, key),
        "items": items,
    }
