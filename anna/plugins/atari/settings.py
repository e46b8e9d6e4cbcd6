"""The `[atari]` table. Frames are skipped by the top-level `action_repeat`, and by nothing else."""

from pydantic import Field

import anna


class AtariSettings(anna.Settings):
    frame_size: int = Field(84, ge=16, le=160, description="The side of the grey frames, in pixels.")
    frames: int = Field(4, ge=2, le=16, description="The latest frames that an observation holds.")
    noops: int = Field(30, ge=0, description="The most idle frames at the start of a game.")
    sticky_actions: float = Field(
        0.0, ge=0, lt=1, description="The chance that a frame keeps the last action. ALE's v5 has 0.25."
    )
    max_frames: int = Field(108_000, ge=100, le=10**9, description="Frames after which a game is cut short.")
    clip_rewards: bool = Field(True, description="Train on the sign of rewards. Evaluation never clips.")
