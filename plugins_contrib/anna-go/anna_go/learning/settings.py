"""The tables `[go]` and `[go-dagger]`."""

from pathlib import Path

from pydantic import Field

import anna

MOST_KOMI = 16


class GoSettings(anna.Settings):
    portable = ("size", "komi", "opening_moves")  # a model must never name a program to run

    size: int = Field(9, ge=5, le=19, description="Lines of the board.")
    komi: float = Field(
        7.5, ge=-MOST_KOMI, le=MOST_KOMI, multiple_of=0.5, description="White's extra points."
    )
    opening_moves: int = Field(2, ge=1, le=8, description="Random moves that open each game of a match.")
    katago: str | None = Field(None, description="The teacher's program. Unset: KATAGO_BIN, or on PATH.")
    network: str | None = Field(
        None, description="The teacher's network: a file, b6 or b10. Unset: KATAGO_NETWORK, or b6."
    )
    labels: Path | None = Field(None, description="Labels from `anna go label`, to learn from as well.")


class DaggerSettings(anna.Settings):
    channels: int = Field(32, ge=4, description="The width of the student's network.")
    blocks: int = Field(6, ge=1, description="Its residual blocks.")
    visits: int = Field(1, ge=1, description="The teacher's search for each label. 1: its raw policy.")
    reuse: float = Field(9, gt=0, description="Positions trained on for each new label.")
    batch_size: int = Field(128, ge=1, description="Positions in each update.")
    learning_rate: float = Field(0.008, gt=0, description="At the start. It falls to a twentieth.")
    gate: float = Field(0.55, ge=0, le=1, description="The share of games that promotes a student.")
    gate_games: int = Field(100, ge=2, description="Games against the incumbent; fewer after a small round.")
    held_out: int = Field(2000, ge=1, description="Positions that measure each round; fewer in a short run.")
