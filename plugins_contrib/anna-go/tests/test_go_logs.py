"""Reading, exporting and replaying logs. `soak_v1` is a stored log that must keep opening."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgfmill import sgf

from anna_go import json_lines
from anna_go.game_log import MAX_OFFERS, Game, Offer, game_in, read_games
from anna_go.soak.sgf_export import to_sgf

STORED = Path(__file__).parent / "soak_v1"
FIRST = json.loads((STORED / "games.jsonl").read_text().splitlines()[0])


@pytest.fixture
def log():
    return shutil.copytree(STORED, Path("soak"))


def test_the_stored_log_opens_and_resumes(go, log):
    games = list(read_games(log / "games.jsonl"))
    assert [(game.end_reason, len(game.board().moves)) for game in games] == [
        ("two_passes", 4),
        ("sticky_offer", 2),
        ("resign", 1),
    ]
    report = go(
        "harden --foreground --black random --white random --size 2 --max-games 1 --json --out-dir", log
    )
    assert (report.json["games"], report.json["end_counts"]["sticky_offer"]) == (4, 1)
    assert (log / "errors.jsonl").read_text() == (STORED / "errors.jsonl").read_text()


@given(before=st.binary(), cut=st.integers(0, 200))
def test_a_record_survives_whatever_came_before(tmp_path_factory, before, cut):
    path = tmp_path_factory.getbasetemp() / "fuzzed.jsonl"
    path.write_bytes(before + json.dumps(FIRST).encode()[:cut])
    json_lines.append(path, FIRST)
    assert [game.record() for game in read_games(path)] == [FIRST]


_VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers())


@given(st.sampled_from([*FIRST, *FIRST["moves"][0]]), _VALUES)
def test_a_record_with_any_value_is_skipped_or_exports(key, value):
    record = FIRST | {"moves": [FIRST["moves"][0] | {key: value}]} | {key: value}
    if (game := game_in(record)) is None:
        return
    try:
        game.board()
    except ValueError:
        return
    assert sgf.Sgf_game.from_bytes(to_sgf(game)).get_size() == game.size


def test_the_longest_game_fits_in_a_line():
    offer = Offer(
        ply=99_999, side="B", ok=False, reject="unparsable", ms=240_000.1, retries=100, text="😀" * 300
    )
    record = Game(game_id=1, end_reason="max_moves", moves=[offer] * 1000).record()
    plain = len(json.dumps(record["moves"][0], separators=(",", ":"))) + 1
    assert len(json.dumps(record)) + plain * MAX_OFFERS < json_lines.MAX_LINE_BYTES


def test_long_and_deep_lines_are_skipped(monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_LINE_BYTES", 100_000)
    text = f'\ufeff{{"a": 1}}\r\n\n{{"b": "{"x" * 300_000}"}}\n{"[" * 90_000}\n{{"c": 3}}'
    Path("log").write_bytes(text.encode())
    assert list(json_lines.read(Path("log"))) == [(1, {"a": 1}), (3, None), (4, None), (5, {"c": 3})]


def test_export(go, log):
    first, second, third = (
        sgf.Sgf_game.from_bytes(Path(each).read_bytes()) for each in go("export --json", log).json["files"]
    )
    assert b";B[cc];W[ag];B[tt]" in first.serialise(wrap=None)
    assert (first.get_size(), first.get_komi(), third.get_winner()) == (9, 7.5, "b")
    comment = second.get_last_node().get("C")
    assert comment.startswith("B was rejected (unparsable): ];B[aa]\nB was rejected (occupied): E5")
    assert len(second.get_main_sequence()) == 3
    assert go("export --errors --out some --json", log).json["files"] == [str(Path("some/game-000002.sgf"))]


def test_damaged_games_are_named_and_skipped(go, log):
    twice = FIRST | {"game_id": 4, "moves": FIRST["moves"][::2]}
    json_lines.append(log / "games.jsonl", twice, {"game_id": 5}, FIRST)
    said = go("export", log)
    assert "Wrote 4 games" in said.out
    assert "game 4: ply 1: B moves out of turn" in said.err
    assert "from line 5" in said.err


@pytest.mark.parametrize(
    "line", ["export nowhere", "export soak --game 9", "export notes", "export soak --out notes"]
)
def test_bad_input(go, log, line):
    Path("notes").write_text("hello")
    assert go(line, code=2).err.startswith("Error: ")


def test_replay_asks_in_the_position_where_the_game_stuck(go, log, scripted):
    server = scripted("E5", "E5", "E5", "D4", "C3")
    player = f"tcp:127.0.0.1:{server.port}"
    (game,) = go("replay --json --player", player, log / "errors.jsonl", code=3).json["games"]
    assert (game["game_id"], game["end_reason"]) == (2, "sticky_offer")
    assert server.heard[3:6] == ["play B E5", "play W D4", "genmove B"]
    assert "now plays C3\n  occupied: D4\n" in go("replay --game 2 --player", player, log).out
