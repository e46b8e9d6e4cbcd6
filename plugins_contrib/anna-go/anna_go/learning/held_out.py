"""Held-out games, on which the student (the network in training) is compared with the teacher (KataGo)."""

import random
from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from anna_go.board import Board
from anna_go.labelling.analysis import Query
from anna_go.learning.planes import observe
from anna_go.learning.settings import GoSettings
from anna_go.learning.student import Student
from anna_go.learning.teacher import Teacher
from anna_go.players.aimless import random_move

_BLUNDERS = 0.1  # the share of random moves, which leave mistakes to punish
_LENGTH = 0.6  # of the board's points: later, most moves lose nothing


class HeldOutGame(TypedDict):
    """A held-out game, with an entry for each turn. The values are plain, so that a checkpoint holds them."""

    moves: list[int]
    best: list[int]
    lead: list[float]
    lost: list[dict[int, float]]  # by the moves that students have chosen so far


def teachers_games(teacher: Teacher, rules: GoSettings, positions: int, seed: int) -> list[HeldOutGame]:
    """Play held-out games by sampling the teacher's moves. Every round is measured on their positions."""
    rng, length = random.Random(f"held out {seed}"), int(_LENGTH * rules.size**2)
    boards = [Board(rules.size) for _ in range(max(1, round(positions / length)))]
    games = [HeldOutGame(moves=board.moves, best=[], lead=[], lost=[]) for board in boards]
    for turn in range(length):
        playing = [(board, game) for board, game in zip(boards, games, strict=True) if not board.both_passed]
        answers = teacher.analyse([Query(board, rules.komi, [turn]) for board, _ in playing])
        for (board, game), (analysis,) in zip(playing, answers, strict=True):
            game["best"].append(analysis.best)
            game["lead"].append(analysis.lead)
            game["lost"].append({})
            (move,) = rng.choices(range(len(analysis.policy)), analysis.policy)
            board.play(random_move(board, rng) if rng.random() < _BLUNDERS else move)
    return games


def measure(
    student: Student, games: list[HeldOutGame], teacher: Teacher, rules: GoSettings
) -> dict[str, float]:
    lost, agreed = [], []
    for game in games:
        boards = list(_positions(game, rules.size))
        moves = student.act(observe(boards, rules.komi)).tolist()
        new = [turn for turn, move in enumerate(moves) if move not in game["lost"][turn]]
        for turn in new:
            boards[turn].play(moves[turn])
        answers = teacher.analyse(Query(boards[turn], rules.komi, [turn + 1]) for turn in new)
        for turn, (after,) in zip(new, answers, strict=True):
            game["lost"][turn][moves[turn]] = game["lead"][turn] + after.lead  # the other side's lead
        lost += [known[move] for known, move in zip(game["lost"], moves, strict=True)]
        agreed += [best == move for best, move in zip(game["best"], moves, strict=True)]
    return {"points_lost": float(np.mean(lost)), "agreement": float(np.mean(agreed))}


def _positions(game: HeldOutGame, size: int) -> Iterator[Board]:
    board = Board(size)
    for move in game["moves"]:
        yield board.copy()
        board.play(move)
