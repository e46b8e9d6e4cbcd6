import math
import random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from anna_go.board import Board, points
from anna_go.labelling.analysis import Analysis
from anna_go.learning.examples import Batch, Examples
from anna_go.learning.fitting import Fitter, losses, orthogonalised
from anna_go.learning.network import Network, Opinion
from anna_go.learning.planes import LEGAL, observe, symmetries
from anna_go.learning.self_play import self_play
from anna_go.learning.settings import GoSettings
from anna_go.learning.student import Student, choose
from anna_go.players.aimless import random_move

SIZE, PASS = 5, 25
LIBERTIES_AFTER, CAPTURES = 12, 15
boards = st.builds(lambda seed, plies: random_board(seed, plies), st.integers(0, 999), st.integers(0, 50))


@pytest.fixture(autouse=True)
def _seeded_on_one_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def random_board(seed, plies):
    board, chance = Board(SIZE), random.Random(seed)
    for _ in range(plies):
        board.play(random_move(board, chance))
    return board


def drawn(rows, to_move="B"):
    marks = rows.replace(" ", "")
    return Board(SIZE, *([at for at, mark in enumerate(marks) if mark == own] for own in "XO"), to_move)


def turned(board, view):
    other = Board(SIZE)
    for move in board.moves:
        other.play(list(view).index(move))
    return other


@given(boards)
def test_the_planes_foretell_what_a_move_does(board):
    planes, me = observe([board], 7.5)[0].reshape(-1, PASS), board.to_move
    assert planes[-1, 0] == (7.5 if me == "W" else -7.5) / 16
    assert np.flatnonzero(planes[LEGAL]).tolist() == list(points(board.legal()))[:-1]
    for move in np.flatnonzero(planes[LEGAL]).tolist():
        (after := board.copy()).play(move)
        captures = after.empty.bit_count() >= board.empty.bit_count()
        liberties = next(free for stones, free in after.chains(me) if stones >> move & 1).bit_count()
        assert planes[CAPTURES, move] == captures
        counted = [not captures and liberties == count for count in (1, 2, 3)]
        assert planes[LIBERTIES_AFTER:CAPTURES, move].tolist() == counted


@given(st.lists(boards, min_size=1, max_size=4))
@settings(max_examples=15)
def test_a_sample_is_a_stored_position_under_a_symmetry_with_its_label_turned_alike(stored):
    examples, restored = Examples(SIZE), Examples(SIZE)
    for index, board in enumerate(stored):
        (planes,) = obs = observe([board], 7.5)
        owners = (planes[0] - planes[1]).ravel().tolist()
        examples.add(obs, [Analysis(0, [*planes[LEGAL].ravel(), 0.5], 0.5, index, owners)])
    restored.load(examples.state())
    for planes, policy, _, index, owners in zip(*restored.sample(8, np.random.default_rng(0)), strict=True):
        views = observe([turned(stored[int(index)], view) for view in symmetries(SIZE)], 7.5)
        assert any(np.array_equal(planes.numpy(), view) for view in views)
        assert policy.tolist() == [*planes[LEGAL].flatten().tolist(), 0.5]
        assert owners.tolist() == (planes[0] - planes[1]).flatten().tolist()


def test_with_all_views_a_turned_board_gets_the_turned_move():
    board, views = random_board(1, 9), symmetries(SIZE)
    moves = Student(Network(8, 2), all_views=True).act(observe([turned(board, v) for v in views] * 5, 7.5))
    assert len({tuple(view) for view in views}) == 8
    assert len({view[move] for view, move in zip([*views] * 5, moves, strict=True)}) == 1


def chosen(board, favourites, owner):
    liking = torch.zeros(1, PASS + 1)
    liking[0, favourites] = torch.arange(len(favourites), 0, -1.0)
    return choose(torch.from_numpy(observe([board], 0)), liking, torch.full((1, PASS), owner)).item()


def test_it_fills_no_eye_and_captures_the_dead_before_it_passes():
    board = drawn(".X... XXXXX ..... ...XX ....O")
    assert chosen(board, [0, 1, 10], owner=5.0) == 10
    assert chosen(board, [PASS, 3, 10, 23], owner=5.0) == 23
    assert chosen(board, [PASS, 23], owner=0.0) == PASS  # it takes the stone for alive
    assert chosen(drawn(".X... XXXXX ..... ...XX ...X."), [PASS], owner=5.0) == PASS


def test_self_play_games_differ_and_label_no_position_twice():
    student = Student(Network(4, 1), np.random.default_rng(0))
    games = self_play(student, GoSettings(size=SIZE), 6, random.Random(0), lambda: None)
    positions = [planes.tobytes() for game in games for planes in game.planes.values()]
    assert len({tuple(game.board.moves) for game in games}) == 6
    assert len(set(positions)) == len(positions) > 60
    turn, planes = list(games[1].planes.items())[3]
    assert np.array_equal(planes, observe([games[1].board.before(turn)], 7.5)[0])


def one_label():
    policy = torch.zeros(1, PASS + 1)
    policy[0, [0, PASS]] = torch.tensor([0.75, 0.25])
    planes = torch.from_numpy(observe([drawn("..... ..... ..O.. ..... .....")], 7.5))
    return Batch(planes, policy, torch.tensor([0.9]), torch.tensor([4.0]), torch.full((1, PASS), -0.5))


def test_the_losses_by_hand():
    moves = torch.tensor([[0.5, *[0.25 / 24] * 24, 0.25]]).log()
    opinion = Opinion(
        moves, torch.tensor([0.8]).logit(), torch.tensor([8.0]), torch.full((1, PASS), 0.4).logit()
    )
    assert {name: part.item() for name, part in losses(opinion, one_label()).items()} == pytest.approx(
        {
            "policy": -0.75 * math.log(0.5) - 0.25 * math.log(0.25),
            "win": -0.9 * math.log(0.8) - 0.1 * math.log(0.2),
            "lead": (4 / 20) ** 2 / 2,
            "ownership": -0.25 * math.log(0.4) - 0.75 * math.log(0.6),
        },
        rel=1e-5,
    )


def test_muons_step_keeps_the_directions_and_evens_their_sizes():
    gradient = torch.randn(1, 8, 72) * torch.logspace(0, -1.5, 8)[:, None]
    left, _, right = torch.linalg.svd(gradient[0], full_matrices=False)
    step = left.T @ orthogonalised(gradient)[0] @ right.T
    assert torch.allclose(step, step.diag().diag(), atol=1e-3)
    assert 0.65 < step.diag().min() <= step.diag().max() < 1.25


def test_updates_fit_a_label_and_go_on_the_same_from_their_state():
    fitter, resumed, batch = Fitter(Network(8, 2)), Fitter(Network(8, 2)), one_label()
    for _ in range(120):
        fitter.update(batch, 0.02)
    opinion = fitter.average(batch.planes)
    assert opinion.moves.softmax(1)[0, [0, 12, PASS]].tolist() == pytest.approx([0.75, 0, 0.25], abs=0.05)
    assert (opinion.win.sigmoid().item(), opinion.lead.item()) == pytest.approx((0.9, 4), rel=0.1)
    torch.save(fitter.state(), "state")
    resumed.load(torch.load("state", weights_only=True))
    assert [fitter.update(batch, 0.02) for _ in range(2)] == [resumed.update(batch, 0.02) for _ in range(2)]
