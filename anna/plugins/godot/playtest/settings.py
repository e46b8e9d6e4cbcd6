"""The `[godot.playtest]` table."""

from typing import Literal

from pydantic import Field

from anna import Settings

_INPUT = 'An input action, or a key such as "key W". Unset: anna guesses it.'


class PlaytestSettings(Settings):
    played_by: Literal["auto", "player", "pilot"] = Field(
        "auto", description="Who plays. auto takes the level's own player if it has one, or else the pilot."
    )
    seconds: float = Field(
        480.0, gt=0, le=86_400, description="The longest search. It ends sooner once it finds nothing new."
    )
    player: str = Field("", description="The path of the player's body, if anna does not find it.")
    left: str | None = Field(None, description=f"Moves the player left. {_INPUT}")
    right: str | None = Field(None, description=f"Moves the player right. {_INPUT}")
    forward: str | None = Field(None, description=f"Moves the player forward, or up in 2D. {_INPUT}")
    back: str | None = Field(None, description=f"Moves the player back, or down in 2D. {_INPUT}")
    jump: str | None = Field(None, description=f"Makes the player jump. {_INPUT}")
    moves: tuple[str, ...] | None = Field(
        None, description="The other inputs to try, such as dash. Unset: all that the level's scripts read."
    )
    hazards: tuple[str, ...] = Field(
        (), description="Areas of this name, path or kind are no objectives; * and ? match."
    )
