"""The `[godot.godot_rl]` table."""

from pydantic import Field

from anna import Settings


class GodotRLSettings(Settings):
    policy: str | None = Field(
        None, description="Train only this policy, while others act at random. With *, all share one."
    )
    episode_ticks: int | None = Field(
        None, ge=1, description="Ticks after which an episode is cut. Unset: the controllers' reset_after."
    )
    quick_sync: bool = Field(
        True, description="In a Godot 4 project, the sync node waits for anna without polling or pausing."
    )
    own_action_repeat: bool = Field(
        False, description="Leave the action repeat to a sync node that cannot be read. anna sets this."
    )
    reference_observations: bool = Field(
        False, description="Lay observations out as Godot RL Agents' trainer does, for a model from there."
    )
