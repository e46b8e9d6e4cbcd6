"""The `[atari]` settings table. It has no frame skip setting: the top-level `action_repeat` does that."""

from pydantic import Field

import anna


class AtariSettings(anna.Settings):
    frame_size: int = Field(84, ge=16, le=160, description="Frames are scaled to this many pixels a side.")
    frames: int = Field(4, ge=2, le=16, description="An observation stacks this many frames.")
    noops: int = Field(30, ge=0, description="A game starts with up to this many idle frames.")
    sticky_actions: float = Field(
        0.0, ge=0, lt=1, description="A frame repeats the last action with this chance. ALE's v5 uses 0.25."
    )
    max_frames: int = Field(108_000, ge=100, le=10**9, description="A game ends after this many frames.")
    clip_rewards: bool = Field(True, description="Rewards are clipped to their sign, in training only.")
