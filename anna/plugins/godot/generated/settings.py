"""The `[godot.generated]` table."""

from pydantic import Field

from anna import Settings


class GeneratedSettings(Settings):
    levels: int = Field(
        120, ge=1, le=2000, description="The scene `generated` plays this many levels at once."
    )
    first: int = Field(
        0, ge=0, description="Training uses the levels from this number on, and evaluation others."
    )
