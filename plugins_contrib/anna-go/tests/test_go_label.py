import json
from pathlib import Path

import pytest

import anna
from anna.toolkit.machine import try_lock
from anna_go.labelling.labels import read_labels
from anna_go.players.prompt import question

HERE = Path(__file__).parent
LABELS = Path("labels/labels.jsonl")
QUICKLY = "label --visits 1 --cpu-threads 1 --json"
GAME = "(;SZ[9]KM[7.5];B[ee];W[eg];B[aa];W[ec])"


@pytest.fixture
def sgf(katago):
    Path("game.sgf").write_text(GAME)
    return "game.sgf"


def test_a_game_gives_labels_pairs_and_blunders(go, sgf):
    report = go("label --visits 4 --cpu-threads 1 --json", sgf).json
    labels = list(read_labels(LABELS))
    assert [(each.turn, each.side, each.played) for each in labels][1:3] == [(1, "W", "E3"), (2, "B", "A9")]
    blunder, after = labels[2:]
    assert blunder.points_lost == pytest.approx(blunder.score_lead + after.score_lead, abs=0.02)
    assert blunder.points_lost > 5
    assert after.win_rate > 0.8
    assert (report["labels"], report["blunders"][0]["played"], blunder.visits) == (4, "A9", 4)
    assert "B played `A9`" in Path("labels/BLUNDERS.md").read_text().splitlines()[4]
    asked, answered = json.loads(Path("labels/pairs.jsonl").read_text().splitlines()[2])["messages"]
    assert (asked["content"], answered["content"]) == (question(blunder.board(), 7.5), blunder.best)


def test_an_error_game_is_labelled_up_to_where_it_stuck(go, katago):
    def offer(ply, row, ok=True):
        return {"ply": ply, "side": "BW"[ply % 2], "row": row, "col": 2, "ok": ok}

    games = [
        {"game_id": 7, "end_reason": "sticky_offer", "moves": [offer(0, 2), *[offer(1, 2, ok=False)] * 3]},
        {"game_id": 8, "end_reason": "resign", "moves": [offer(0, 3)]},
        {"game_id": 9, "end_reason": "max_moves", "moves": [offer(0, 3), offer(2, 4)]},
    ]
    Path("games.jsonl").write_text("".join(json.dumps(each | {"size": 9}) + "\n" for each in games) + '{"gam')
    report = go(QUICKLY, ".").json
    labels = [
        (each.game_id, each.side, each.played, each.points_lost is None) for each in read_labels(LABELS)
    ]
    assert labels == [(7, "B", "C7", False), (7, "W", None, True), (8, "B", "C6", False)]
    assert [each["reason"] for each in report["skipped"]] == [
        "ply 1: B moves out of turn",
        "line 4 holds no game",
    ]


def test_the_copy_of_a_game_that_katago_refuses_is_not_known(go, katago):
    offer = {"ply": 0, "side": "B", "row": 2, "col": 2, "ok": True}
    game = {"game_id": 1, "end_reason": "resign", "size": 5, "komi": 6.3, "moves": [offer]}
    Path("games.jsonl").write_text((json.dumps(game) + "\n") * 2)
    report = go(QUICKLY, ".", code=2).json
    assert (report["known"], report["error"]) == (0, "There is no game to label.")
    assert report["skipped"][0]["reason"].startswith("KataGo: ")


def test_bad_games_are_skipped_among_boards_of_several_sizes(go, katago):
    Path("all.SGF").write_text(
        "(;SZ[5];B[cc];W[];B[];W[bb])(;SZ[5];B[cc];W[cc])(;SZ[21];B[cc])(;SZ[5])(;SZ[7]AB[dd]PL[W])(;SZ[5];B[bb])"
    )
    outcome = go(QUICKLY, ".")
    assert [each["game_id"] for each in outcome.json["skipped"]] == [2, 3, 4]
    assert "Skipped game 2 in all.SGF: move 2, W C3, is illegal" in outcome.err
    assert [each.size for each in read_labels(LABELS)] == [5, 5, 5, 5, 7, 5]


def test_after_a_kill_it_loses_and_repeats_no_label(go, sgf):
    go(QUICKLY, sgf)
    whole = list(read_labels(LABELS))
    lines = LABELS.read_bytes().splitlines(keepends=True)
    LABELS.write_bytes(b"".join(lines[:2]) + lines[2][:100])
    assert go(QUICKLY, sgf).json["labelled"] == 1
    assert [(each.turn, each.best) for each in read_labels(LABELS)] == [
        (each.turn, each.best) for each in whole
    ]

    Path("copy.sgf").write_text(GAME)
    again = go(QUICKLY, sgf, "copy.sgf").json
    assert (again["labelled"], again["known"], again["labels"]) == (0, 2, 4)
    assert "with --visits 1" in go("label", sgf, code=2).err


def test_bad_input_is_refused_and_nothing_is_lost(go, sgf):
    Path("notes.txt").write_text("no game")
    assert "There is no missing.sgf" in go("label missing.sgf", code=2).err
    assert "no game to label" in go("label notes.txt", code=2).err
    assert "Cannot write to notes.txt" in go("label --out notes.txt", sgf, code=2).err
    assert "Install KataGo" in go("label --katago no-such-katago", sgf, code=2).err
    assert "download a network" in go("label --network no.bin.gz", sgf, code=2).err
    with try_lock(f"go labels {Path('labels').resolve()}"):
        assert "Another" in go("label", sgf, code=2).err
    LABELS.write_text(mine := '{"of": "another program"}\n')
    assert "Line 1 of labels/labels.jsonl is not a label" in go("label", sgf, code=2).err
    assert LABELS.read_text() == mine


def test_format_1_still_opens():
    first, _, third = read_labels(HERE / "labels_v1" / "labels.jsonl")
    assert (first.side, first.played, first.best, first.points_lost) == ("W", "G3", "D4", 2.73)
    assert first.analysis().policy[48] == pytest.approx(2 / 3, abs=1e-4)
    assert (third.board().stones["B"].bit_count(), third.board().to_move) == (3, "W")


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "Upgrade"), ({"moves": ["G7"]}, "occupied"), ({"policy": {}}, "sum to 1")],
)
def test_a_newer_or_impossible_label_is_named(change, cause):
    label = json.loads((HERE / "labels_v1" / "labels.jsonl").read_text().splitlines()[0])
    Path("changed.jsonl").write_text(json.dumps(label | change))
    with pytest.raises(anna.InputError, match=cause):
        list(read_labels(Path("changed.jsonl")))
