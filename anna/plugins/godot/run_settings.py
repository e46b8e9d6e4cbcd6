"""The top-level settings that the Godot plugin adds, and what they mean for a sweep on a cluster."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from anna import InputError, Settings
from anna.godot.project import find_project
from anna.godot.projects.exported import is_export, read_export
from anna.toolkit.settings import NAME_OR_PATH, also_from

_SCENE_SUFFIXES = (".tscn", ".scn")


class GodotRunSettings(Settings):
    engine: Literal["auto", "godot", "twin"] = Field(
        "auto", description="A Godot level is simulated in Godot itself, or in anna's faster twin of it."
    )
    bridge: Literal["auto", "anna", "odisea", "godot-rl"] = Field(
        "auto", description="anna talks to the game in this protocol."
    )
    godot_bin: str | None = Field(
        None,
        description="anna runs this Godot executable. The variable GODOT_BIN also sets it.",
        json_schema_extra=also_from("GODOT_BIN") | NAME_OR_PATH,
    )
    plays: Literal["auto", "agents", "pilot"] = Field(
        "auto", description="Train the scene's own agents, or the stock pilot. auto prefers the agents."
    )
    character: str | None = Field(
        None,
        description="Navigate with the game's own character from this scene, not the stock pilot.",
    )
    ignore: tuple[str, ...] = Field((), description="Remove the nodes of this name or path; * and ? match.")
    target: tuple[str, ...] = Field((), description="Nodes of this name or path are goals; * and ? match.")
    launch: bool = Field(True, description="Start the game. If false, wait for a game to connect on `port`.")
    port: int | None = Field(
        None,
        ge=1,
        le=65535,
        description="The game connects on this local port. If unset, anna picks one.",
    )


def needed_files(path: Path) -> list[Path]:
    """The project that holds a folder or a scene, or the files of an exported game."""
    if path.is_dir() or path.suffix in _SCENE_SUFFIXES:
        project = find_project(path if path.is_dir() else path.parent)
        return [project.root] if project else []
    with suppress(InputError):  # some other program
        return read_export(path).files if is_export(path) else []
    return []


def check_node(settings: Mapping[str, Any], folder: Path) -> None:
    """Raise if the trial needs Godot, and this machine has no version that fits."""
    from anna.godot.engines import find_engine  # every command imports this module

    levels = [folder / text for text in map(str, settings.values()) if text.endswith(_SCENE_SUFFIXES)]
    if levels or settings.get("character") or settings.get("engine") == "godot":
        find_engine(find_project(levels[0].parent) if levels else None, settings.get("godot_bin"))
