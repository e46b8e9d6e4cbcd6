"""The `[godot.odisea]` table."""

from pydantic import Field

from anna import Settings


class OdiseaSettings(Settings):
    one_step_delay: bool = Field(
        False, description="Show each frame one step late, as Odisea's own scripts did to their models."
    )
