"""The options that several of the commands have."""

import math
from typing import Annotated

import typer

from anna_go.board import MAX_SIZE, MIN_SIZE
from anna_go.referee import Limits

HOST, PORT, TIMEOUT_SECONDS, LIMITS = "127.0.0.1", 9319, 240.0, Limits()
DAY_SECONDS = 86_400


def a_number(value: float) -> float:
    if math.isnan(value):
        raise typer.BadParameter("it must be a number.")
    return value


def _in_halves(value: float) -> float:
    if value % 0.5:  # KataGo accepts no other komi
        raise typer.BadParameter("it must be a whole number or a half.")
    return value


Size = Annotated[int, typer.Option(min=MIN_SIZE, max=MAX_SIZE, metavar="N", help="The board's size.")]
Komi = Annotated[
    float,
    typer.Option(min=-150, max=150, callback=_in_halves, metavar="POINTS", help="Added to White's area."),
]
Timeout = Annotated[
    float,
    typer.Option(
        min=0.001, max=DAY_SECONDS, callback=a_number, metavar="SECONDS", help="The wait for each reply."
    ),
]
Retries = Annotated[
    int, typer.Option(min=0, max=100, metavar="N", help="How often a player is asked again within one move.")
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", help="Makes `random`, `gnugo` and `model:` players repeatable.")
]
