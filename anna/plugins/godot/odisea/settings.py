"""The `[godot.odisea]` table."""

from pydantic import Field

from anna.core.settings import Settings


class OdiseaSettings(Settings):
    one_step_delay: bool = Field(
        False, description="Show each frame one step late, as Odisea's own scripts did to their models."
    )
    observations: int | None = Field(
        None, ge=12, le=13, description="Values that the model takes. Unset: as many as the game fills."
    )
    in_model: bool | None = Field(
        None,
        description="Set by a model: whether it learned through this bridge. `--bridge auto` follows it.",
    )
