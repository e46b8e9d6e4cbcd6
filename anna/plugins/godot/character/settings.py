"""The `[godot.character]` table."""

from pydantic import Field

from anna import Count, Settings


class CharacterSettings(Settings):
    warm_up_steps: Count | None = Field(
        None, ge=0, description="Steps in the twin before training. Unset: 80 for each real one, up to 8M."
    )
