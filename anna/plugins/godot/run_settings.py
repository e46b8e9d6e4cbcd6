"""The top-level settings that the Godot plugin adds to every run."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from anna import Settings
from anna.toolkit.settings import NAME_OR_PATH, also_from, files_matching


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
    also: tuple[str, ...] = Field(
        (),
        description="The pilot plays these levels as well as the scene, with one model; * and ? match.",
        json_schema_extra=NAME_OR_PATH,
    )
    ignore: tuple[str, ...] = Field((), description="Remove the nodes of this name or path; * and ? match.")
    target: tuple[str, ...] = Field((), description="Nodes of this name or path are goals; * and ? match.")
    view: Literal["auto", "3d", "2d", "side", "top-down"] = Field(
        "auto", description="The level is 3d, or is 2d and seen from the side or top-down. auto finds out."
    )
    launch: bool = Field(True, description="Start the game. If false, wait for a game to connect on `port`.")
    port: int | None = Field(
        None,
        ge=1,
        le=65535,
        description="The game connects on this local port. If unset, anna picks one.",
    )

    @field_validator("also")
    @classmethod
    def _from_anywhere(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        """Make paths absolute, so that the run can be resumed from another folder."""
        return tuple(str(Path(each).absolute()) if files_matching(each) else each for each in patterns)
