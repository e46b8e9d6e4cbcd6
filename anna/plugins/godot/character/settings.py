"""The `[godot.character]` table."""

from pydantic import Field

from anna import Count, Settings


class CharacterSettings(Settings):
    warm_up_steps: Count | None = Field(
        None,
        ge=0,
        description="First train this many steps in the twin. From scratch: 80 times `timesteps`, up to 8M.",
    )
