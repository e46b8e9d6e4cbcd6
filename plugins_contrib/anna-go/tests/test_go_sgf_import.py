import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna_go.board import Board, points
from anna_go.labelling.sgf_import import read_sgf
from anna_go.players.aimless import random_move
from anna_go.vertices import vertex

PLAIN = "(;GM[1]SZ[9]KM[6.5];B[cc];W[gd];B[])"
MOVES = ["C7", "G6", "pass"]


def game_in(text):
    ((board, komi),) = read_sgf(text.encode() if isinstance(text, str) else text)
    return board, komi


def names(moves, size=9):
    return [vertex(move, size) for move in moves]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "Subject: a game\r\n\r\n( ;GaMe[1]SiZe[9]\r\nKoMi[6.50]\r\n;Black[cc]\r\n;White[gd];Black[tt])\r\n--",
        "(;SZ[9:9]KM[6,5](;B[cc](;W[gd](;B[pass]))))",
        "(;SZ[ 9 ]KM[650];B[cc]C[a [3\\] (;B[aa\\])](;W[gd];B[])(;W[ee];B[ff]))",
        "(;SZ[9]KM[325]HA[0]CA[no-such];B[c\nc];W[gd];B[];AE[cc]TB[aa])",
        "(;SZ[9]KM[3.25]HA[1]B[cc];W[gd];C[no move];B[])",
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        *(
            PLAIN.replace("KM", f"CA[{declared}]PB[{name}]KM").encode(used)
            for declared, name, used in [
                ("Shift_JIS", "表", "shift_jis"),  # each of these three ends in a backslash's byte
                ("gb2312", "淺", "gbk"),
                ("Big5", "許", "big5"),
                ("gb2312", "李", "utf-8"),
                ("UTF-8", "Zoé", "latin-1"),
            ]
        ),
    ],
)
def test_one_game_is_read_however_it_was_saved(text):
    board, komi = game_in(text)
    assert (board.size, komi, names(board.moves), board.movers[0]) == (9, 6.5, MOVES, "B")


@pytest.mark.parametrize(
    "handicap", ["HA[2]AB[cg][gc]", "HA[2];AB[cg][gc][aa];AE[aa]", "HA[2];B[cg];B[gc]", "AB[cg:cg][gc]PL[W]"]
)
def test_a_handicap_is_setup_and_white_begins(handicap):
    board, _ = game_in(f"(;SZ[9]{handicap};W[ee])")
    assert (names(points(board.setup["B"])), board.movers) == (["G7", "C3"], ["W"])


@pytest.mark.parametrize(
    ("written", "komi"), [("50", 0.5), ("375", 7.5), ("6.5目", 6.5), ("-4", -4), ("", 0)]
)
def test_komi_is_in_points(written, komi):
    assert game_in(f"(;KM[{written}];B[cc])")[1] == komi


def test_a_problem_says_who_is_to_play_and_the_defaults_are_sgfs():
    board, komi = game_in("(;AB[aa]AW[bb]PL[W])")
    assert (board.size, komi, board.to_move) == (19, 0, "W")


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("(;SZ[9];B[cc];W[cc])", "move 2, W C7, is illegal (occupied)"),
        ("(;SZ[9];B[cc];B[dd])", "out of turn at move 2"),
        ("(;SZ[9];B[zz])", "off the board"),
        ("(;SZ[9]AB[zz])", "off the board"),
        ("(;SZ[9];B[cc];AW[dd];W[ee])", "by hand after move 1"),
        ("(;SZ[9]HA[4];W[ee])", "4 handicap stones"),
        ("(;SZ[9:13];B[cc])", "square"),
        ("(;SZ[52];B[cc])", "size"),
        ("(;GM[4];B[cc])", "not a game of Go"),
        ("(;KM[six];B[cc])", "not a komi"),
        ("(;KM[nan];B[cc])", "not a komi"),
        ("(;SZ[9];B[cc]#(;W[dd])(;W[ee]))", "damaged"),
    ],
)
def test_a_bad_game_spoils_no_other_in_its_file(bad, reason):
    before, fault, after = read_sgf(f"{PLAIN}\n{bad}\n{PLAIN}".encode())
    assert reason in fault
    assert names(before[0].moves) == names(after[0].moves) == MOVES


@given(st.integers(2, 19), st.randoms(use_true_random=True))
def test_any_game_comes_back(size, chance: random.Random):
    board, nodes = Board(size), ""
    for _ in range(30):
        row, col = divmod(move := random_move(board, chance), size)
        nodes += f";{board.to_move}[{chr(97 + col) + chr(97 + row) if row < size else ''}]"
        board.play(move)
    assert game_in(f"(;SZ[{size}]{nodes})")[0].moves == board.moves


@given(st.integers(0, len(PLAIN)), st.integers(0, 3), st.binary(max_size=3))
def test_damage_gives_a_reason_or_a_legal_game(at, lost, junk):
    for game in read_sgf(PLAIN.encode()[:at] + junk + PLAIN.encode()[at + lost :]):
        assert isinstance(game, str) or len(game[0].moves) <= len(MOVES)
