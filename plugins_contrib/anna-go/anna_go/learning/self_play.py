"""The student's own games, and which of their positions are worth a label."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from anna_go.board import Board, Side
from anna_go.learning.planes import observe
from anna_go.learning.settings import GoSettings
from anna_go.learning.student import Student
from anna_go.players.aimless import random_move

_AGAINST_RANDOM = 0.1  # the share of games in which one side plays at random, for variety
_DECIDED_LEAD = 0.2  # of the board's points
_LABELLED_WHEN_DECIDED = 0.25


@dataclass
class Played:
    board: Board
    aimless: Side | None
    planes: dict[int, np.ndarray] = field(default_factory=dict)  # of the turns to label


def self_play(
    student: Student, rules: GoSettings, count: int, rng: random.Random, pulse: Callable[[], None]
) -> list[Played]:
    """Play games, and pick the positions to label: all that are new, or some once a game is decided."""
    area = rules.size**2
    sides: tuple[Side, Side] = ("B", "W")
    games = [
        Played(Board(rules.size), rng.choice(sides) if rng.random() < _AGAINST_RANDOM else None)
        for _ in range(count)
    ]
    seen: set[bytes] = set()
    for turn in range(2 * area):
        if not (playing := [game for game in games if not game.board.both_passed]):
            break
        obs = observe([game.board for game in playing], rules.komi)
        for game, planes, move, lead in zip(playing, obs, *student.decide(obs), strict=True):
            is_open = turn == 0 or (abs(lead) < _DECIDED_LEAD * area and turn < area)
            if (is_open or rng.random() < _LABELLED_WHEN_DECIDED) and planes.tobytes() not in seen:
                seen.add(planes.tobytes())
                game.planes[turn] = planes.copy()
            board = game.board
            board.play(random_move(board, rng) if board.to_move == game.aimless else int(move))
        pulse()
    return [game for game in games if game.planes]
