"""The random player."""

import random
from collections.abc import Sequence

from anna_go.board import Board, points
from anna_go.player import Rejection
from anna_go.vertices import vertex


def random_move(board: Board, rng: random.Random) -> int:
    """Return a random legal move that fills no own eye, so that games end, or a pass if there is none."""
    candidates = list(points(board.empty & ~board.eyes(board.to_move)))
    while candidates:
        move = candidates.pop(rng.randrange(len(candidates)))
        if board.judge(move) is None:
            return move
    return board.pass_move


class RandomPlayer:
    def __init__(self, seed: int | None = None) -> None:
        self._rng = random.Random(seed)

    def offer(self, board: Board, komi: float, rejected: Sequence[Rejection] = ()) -> str:
        return vertex(random_move(board, self._rng), board.size)

    def close(self) -> None:
        pass
