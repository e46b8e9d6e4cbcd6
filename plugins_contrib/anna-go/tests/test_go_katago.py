import json
import sys
from contextlib import closing
from pathlib import Path

import pytest

import anna
from anna_go.board import Board
from anna_go.labelling.analysis import Query
from anna_go.labelling.engine import Engine
from anna_go.labelling.installation import Installation, check_engines, find_katago
from anna_go.vertices import move_of


def board_after(moves, size=9):
    board = Board(size)
    for move in moves.split():
        board.play(move_of(move, size))
    return board


def answers(katago, queries, size=9, visits=1):
    with closing(Engine(katago, size, visits=visits, threads=1)) as engine:
        return list(engine.analyse(queries))


def test_figures_are_the_movers_and_points_run_from_the_top_left(katago):
    board = board_after("C7 pass G7 pass E4")
    (answer,) = answers(find_katago(), [Query(board, 7.5, [4, 5])])
    black, white = answer.turns[4], answer.turns[5]
    assert black.lead > 10 > -10 > white.lead
    assert black.win_rate > 0.9 > 0.1 > white.win_rate
    assert black.ownership[20] > 0.5 > -0.5 > white.ownership[20]
    assert (len(white.policy), white.policy[20], sum(white.policy)) == (82, 0, pytest.approx(1))
    assert white.policy[white.best] == max(white.policy)


def test_mirrored_moves_do_not_repeat_each_others_visits(katago):
    (answer,) = answers(find_katago(), [Query(board_after("E5"), 7.5, [1])], visits=6)
    visits = [5 * share for share in answer.turns[1].policy]  # the sixth is the position's own
    assert visits == pytest.approx([round(each) for each in visits])


def test_a_refused_query_holds_up_no_other_and_many_fill_no_pipe(katago):
    illegal = board_after("C3 D4", 5)
    illegal.moves[1] = illegal.moves[0]
    good = Query(board_after("C3 D4", 5), 7.5, [0, 1, 2])
    refused, *others = answers(find_katago(), [Query(illegal, 7.5, [0, 1, 2]), *[good] * 100], size=5)
    assert "Illegal move" in refused.error
    assert [len(each.turns) for each in others] == [3] * 100


def scripted_engine(*replies):
    """Says these lines after the first query, with a flood on stderr, and then waits."""
    lines = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in replies)
    script = Path("katago").absolute()
    script.write_text(
        f"#!{sys.executable} -S\nimport sys\ninput()\nsys.stderr.write('x' * 200_000)\n"
        f"print({lines!r}, flush=True)\nsys.stdin.read()"
    )
    script.chmod(0o755)
    if sys.platform == "win32":
        script = script.with_suffix(".cmd")
        script.write_text(f'@"{sys.executable}" -S katago')
    return Installation(str(script), Path("none"))


def reply(turn, lead, **more):
    root = {"winrate": 0.5, "scoreLead": lead}
    about = {"id": "0", "turnNumber": turn, "rootInfo": root, "newField": 1}
    return about | {"moveInfos": [], "policy": [-1, 0.2, 0.6, 0.1, 0.1], "ownership": [0] * 4} | more


TWO_TURNS = [Query(board_after("A2", 2), 0, [0, 1])]


def test_replies_come_in_any_order_among_warnings_and_early_reports():
    warning, early = {"id": "0", "warning": "Unused field"}, reply(0, 99, isDuringSearch=True)
    engine = scripted_engine("a driver's banner", warning, reply(1, 1), early, reply(0, 5))
    (answer,) = answers(engine, TWO_TURNS, size=2)
    assert [(answer.turns[turn].lead, answer.turns[turn].best) for turn in (0, 1)] == [(5, 2), (1, 2)]


def test_a_turn_with_no_results_fails_its_game():
    (answer,) = answers(scripted_engine({"id": "0", "turnNumber": 1, "noResults": True}), TWO_TURNS, size=2)
    assert "no result for turn 1" in answer.error


@pytest.mark.parametrize(("line", "cause"), [({"error": "Bad JSON"}, "Bad JSON"), ({"id": "0"}, "be read")])
def test_a_fault_that_names_no_turn_is_not_waited_out(line, cause):
    with pytest.raises(anna.RunError, match=cause):
        answers(scripted_engine(line), TWO_TURNS, size=2)


def test_a_broken_network_shows_what_katago_said(katago):
    Path("net.bin.gz").write_text("not a network")
    with pytest.raises(anna.RunError, match=r"(?s)stopped.*net\.bin\.gz"):
        answers(find_katago(network="net.bin.gz"), TWO_TURNS, size=2)


def test_the_small_networks_are_found_beside_the_program(katago, monkeypatch):
    assert find_katago().network_name.startswith("g170-b6c96")
    monkeypatch.setenv("KATAGO_NETWORK", "b10")
    assert "g170e-b10c128" in next(check_engines(anna.RunSettings())).detail
    with pytest.raises(anna.InputError, match=r"(?s)b6 is not installed.*download"):
        find_katago(scripted_engine().program, "b6")


def test_doctor_only_notes_a_missing_katago(monkeypatch):
    monkeypatch.setenv("KATAGO_BIN", "no-such-katago")
    finding = next(check_engines(anna.RunSettings()))
    assert (finding.status, "Install KataGo" in finding.mend) == ("note", True)
