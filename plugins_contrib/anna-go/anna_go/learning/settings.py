"""The tables `[go]` and `[go-dagger]`."""

from pathlib import Path

from pydantic import Field

import anna

MOST_KOMI = 16


class GoSettings(anna.Settings):
    portable = ("size", "komi", "opening_moves")  # a model must never name a program to run

    size: int = Field(9, ge=5, le=19, description="The board has this many lines each way.")
    komi: float = Field(
        7.5, ge=-MOST_KOMI, le=MOST_KOMI, multiple_of=0.5, description="White gets this many extra points."
    )
    opening_moves: int = Field(2, ge=1, le=8, description="A match game opens with this many random moves.")
    katago: str | None = Field(None, description="KataGo is this program, or else KATAGO_BIN or on PATH.")
    network: str | None = Field(
        None, description="KataGo uses this network: a file, b6 or b10. If unset: KATAGO_NETWORK, or b6."
    )
    labels: Path | None = Field(None, description="Training also learns from these `anna go label` labels.")


class DaggerSettings(anna.Settings):
    channels: int = Field(32, ge=4, description="The network's layers have this many channels.")
    blocks: int = Field(6, ge=1, description="The network has this many residual blocks.")
    visits: int = Field(1, ge=1, description="KataGo searches this many visits a label. 1 is no search.")
    reuse: float = Field(9, gt=0, description="Training uses this many positions for each new label.")
    batch_size: int = Field(128, ge=1, description="Each update learns from this many positions.")
    learning_rate: float = Field(0.008, gt=0, description="The step size starts here and falls by 95%.")
    gate: float = Field(0.55, ge=0, le=1, description="A network must win this share to become the best.")
    gate_games: int = Field(100, ge=2, description="A new network plays the best in up to this many games.")
    held_out: int = Field(2000, ge=1, description="Each round is measured on up to this many positions.")
