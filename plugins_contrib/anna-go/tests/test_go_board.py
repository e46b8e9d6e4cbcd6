import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import boards

from anna_go.board import Board, IllegalMoveError, points
from anna_go.players.aimless import random_move
from anna_go.vertices import coordinates, move_of, vertex
from benchmarks.go_soak import compare_with_gnugo


def drawn(*rows, to_move="B"):
    marks = "".join(rows)
    black, white = ([at for at, mark in enumerate(marks) if mark == stone] for stone in "XO")
    return Board(len(rows), black, white, to_move)


def test_the_referee_agrees_with_gnu_go(gnugo):
    counts = compare_with_gnugo((2, 3, 4, 5) * 4 + (9, 13))
    assert counts["disagreements"] == 0
    assert min(counts["suicide"], counts["simple_ko"], counts["superko"]) > 0


@given(st.sampled_from([2, 3, 5, 9, 25]), st.integers())
def test_captures_and_scores_agree_with_sgfmill(size, seed):
    chance, board, other = random.Random(seed), Board(size), boards.Board(size)
    for _ in range(80):
        side, move = board.to_move, random_move(board, chance)
        board.play(move)
        if move != board.pass_move:
            other.play(*divmod(move, size), side.lower())
    stones = {(side.lower(), divmod(at, size)) for side, mask in board.stones.items() for at in points(mask)}
    assert stones == set(other.list_occupied_points())
    assert board.score(0.5) == other.area_score() - 0.5
    assert set(points(board.legal())) == {move for move in range(size**2 + 1) if not board.judge(move)}


def test_each_reason_against_a_move():
    board = drawn(".XO.", "XO.O", ".XO.", "....")
    board.play(6)
    before = dict(board.stones)
    assert [board.judge(move) for move in (5, 6, 0, 17, -1)] == [
        "ko",
        "occupied",
        "suicide",
        *["off_board"] * 2,
    ]
    with pytest.raises(IllegalMoveError, match="ko"):
        board.play(5)
    assert (board.stones, board.to_move) == (before, "W")


def test_a_copy_and_an_earlier_position_are_games_of_their_own():
    board = drawn("X..", "...", "...", to_move="W")
    twin = board.copy()
    twin.play(4)
    assert (board.moves, board.judge(4)) == ([], None)
    assert (twin.before(0).stones, twin.before(0).to_move) == (board.stones, "W")


def test_chains_and_eyes():
    board = drawn(".X.X", "XXOO", "....", "....")
    assert [(list(points(stones)), list(points(free))) for stones, free in board.chains("B")] == [
        ([1, 4, 5], [0, 2, 8, 9]),
        ([3], [2]),
    ]
    assert list(points(board.eyes("B"))) == [0]


@pytest.mark.parametrize("arguments", [(1,), (26,), (3, [0], [0]), (3, [9]), (3, [0], [1, 3])])
def test_an_impossible_board_is_refused(arguments):
    with pytest.raises(ValueError, match=r"lines|setup"):
        Board(*arguments)


def test_vertices_skip_i_and_count_from_the_bottom():
    assert [move_of(each, 9) for each in ("C7", "j1", "PASS")] == [20, 80, 81]
    assert [coordinates(each, 9) for each in ("I5", "K10", "E", "E٥")] == [None, (-1, 9), None, None]  # noqa: RUF001
    assert all(move_of(vertex(move, 25), 25) == move for move in range(626))
