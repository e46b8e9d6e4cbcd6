"""The protocol that every Go player implements."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from anna_go.board import Board


class Rejection(NamedTuple):
    text: str
    code: str


class CommError(Exception):
    """A player could not be reached, or broke its protocol. Its next `offer` starts afresh."""


class Player(Protocol):
    """A source of moves. A player that supports only one board size says so in an attribute `size`."""

    def offer(self, board: Board, komi: float, rejected: Sequence[Rejection] = ()) -> str:
        """A vertex, `pass` or `resign` for `board.to_move`; the referee rejects any other text.

        The board is left as it is. `rejected` holds this ply's earlier offers. Any position may follow any
        other, so one player can take both sides and play many games.
        """

    def close(self) -> None: ...
