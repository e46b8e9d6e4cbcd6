"""How games open and end, and a match between two students."""

import random
from collections.abc import Callable

import numpy as np

from anna_go.board import Board, Side
from anna_go.learning.planes import observe
from anna_go.learning.settings import GoSettings
from anna_go.learning.student import Student


def most_plies(size: int) -> int:
    """Return the move limit. A game that reaches it has no winner, since its board cannot be counted."""
    return 4 * size * size


def is_over(board: Board) -> bool:
    return board.both_passed or len(board.moves) >= most_plies(board.size)


def opening(rules: GoSettings, seed: int) -> tuple[Board, Side]:
    """Return a board with random opening moves, and a colour. Two consecutive seeds share each board."""
    size, margin = rules.size, 2 if rules.size >= 9 else 1
    inner = [row * size + col for row in range(margin, size - margin) for col in range(margin, size - margin)]
    board = Board(size)
    for move in random.Random(seed // 2).sample(inner, rules.opening_moves):
        board.play(move if board.judge(move) is None else board.pass_move)
    return board, "W" if seed % 2 else "B"


def lead_of(side: Side, board: Board, komi: float) -> float:
    return board.score(komi) * (1 if side == "B" else -1)


def share_won(
    challenger: Student, incumbent: Student, rules: GoSettings, seeds: range, pulse: Callable[[], None]
) -> float:
    """Return the challenger's share of wins. A draw or an unfinished game counts as half a win."""
    games = [opening(rules, seed) for seed in seeds]
    while not all(is_over(board) for board, _ in games):
        for student, is_challenger in ((challenger, True), (incumbent, False)):
            boards = [b for b, side in games if (b.to_move == side) == is_challenger and not is_over(b)]
            if boards:
                for board, move in zip(boards, student.act(observe(boards, rules.komi)), strict=True):
                    board.play(int(move))
        pulse()
    leads = [lead_of(side, board, rules.komi) if board.both_passed else 0 for board, side in games]
    return float(np.sign(leads).mean() + 1) / 2
