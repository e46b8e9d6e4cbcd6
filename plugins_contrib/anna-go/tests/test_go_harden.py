"""`anna go harden` against servers that misbehave."""

import json
import socket
import threading
from pathlib import Path

import pytest

from anna_go import json_lines
from anna_go.soak import games as soak_games

OUT = Path("logs/text_client_harden")
HARDEN = "harden --foreground --size 9 --sleep-s 0 --json"


def records(name="games.jsonl"):
    return [record for _, record in json_lines.read(OUT / name) if record]


@pytest.fixture
def play(go):
    def run(server, flags="", games=1):
        go(f"{HARDEN} --port {server.port} --max-games {games} {flags}")
        return records()[-1]

    return run


@pytest.fixture
def naps(monkeypatch):
    taken = []
    monkeypatch.setattr(soak_games, "time", type("Clock", (), {"sleep": taken.append}))
    return taken


@pytest.mark.parametrize(
    ("script", "flags", "end_reason", "plies", "rejects"),
    [
        (["E5", None], "", "comm_error", 1, {}),
        (["E5", "E5", "e5", "E05"], "", "sticky_offer", 1, {"occupied": 3}),
        (["E5", "E5", "Z1", "E5", "Z1"], "", "reject_loop", 1, {"occupied": 2, "off_board": 2}),
        (["x", "a", "a", "b", "a", "a", "b"], "", "reject_loop", 0, {"unparsable": 7}),
        (["a", "b", "c", "d", "e", "f", "g", "h", "i"], "", "retry_exhausted", 0, {"unparsable": 9}),
        (["a", "b", "c", "d", "e", "f", "g", "h"], "", "two_passes", 2, {"unparsable": 8}),
        (["a", "a", "a"], "--max-reject-retries 2", "sticky_offer", 0, {"unparsable": 3}),
        (["I5"], "--max-reject-retries 0", "retry_exhausted", 0, {"unparsable": 1}),
        (["a", "a", "E5", "a", "a", "D4", "Resign"], "", "resign", 2, {"unparsable": 4}),
        (["A2", "E5", "B1", "A1"], "", "two_passes", 5, {"suicide": 1}),
        (["A2", "A3", "B1", "B2", "E5", "C1", "E6", "A1", "B1", "A2"], "--max-moves 8", "max_moves", 8, {}),
        ([], "--max-moves 2", "two_passes", 2, {}),
    ],
)
def test_each_ending(play, scripted, script, flags, end_reason, plies, rejects):
    game = play(scripted(*script), flags)
    assert (game["end_reason"], game["plies"], game["rejects"]) == (end_reason, plies, rejects)
    assert game["n_events"] == len(game["moves"]) == plies + sum(rejects.values())
    is_error = end_reason not in ("two_passes", "resign", "max_moves")
    assert len(records("errors.jsonl")) == bool(game["error"]) == is_error
    assert game["result"] is None or end_reason in ("two_passes", "resign")


def test_the_fields_of_both_logs(play, scripted):
    game = play(scripted("C7", *"abcdefgh", "pass", "x", "y", "C7", "C7", "C7"), "--komi 6")
    assert (game["version"], game["size"], game["komi"], game["rules"]) == (1, 9, 6, "chinese-ogs")
    assert game["ts"].endswith("+00:00")
    first, passed = (offer for offer in game["moves"] if offer["ok"])
    assert first.pop("ms") >= 0
    assert first == {
        **{"ply": 0, "side": "B", "row": 2, "col": 2},
        **{"pass": False, "ok": True, "reject": None, "retries": 0},
    }
    assert [passed[key] for key in ("side", "row", "col", "pass", "retries")] == ["W", None, None, True, 8]
    (error,) = records("errors.jsonl")
    assert (error["game_id"], error["plies"], len(error["reject_tail"])) == (1, 2, 12)
    last = {"ply": 2, "side": "B", "rc": [2, 2], "reject": "occupied", "retries": 4, "text": "C7"}
    assert error["reject_tail"][-1] == last


@pytest.mark.parametrize(("script", "result"), [(["E5"], "B+73.5"), ([], "W+7.5"), (["resign"], "W+R")])
def test_results(play, scripted, script, result):
    assert play(scripted(*script))["result"] == result


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (b"E5\n\n", "not GTP: E5"),
        (b"=1 E5\n\n", "another command's id"),
        (b"? out of memory\n\n", "refused: out of memory"),
        (b"= " + b"x" * 100_000, "longer than"),
        (b"\n" * 100_000, "longer than"),
    ],
    ids=range(5),
)
def test_broken_replies(play, scripted, reply, error):
    game = play(scripted(reply))
    assert game["end_reason"] == "comm_error"
    assert error in game["error"]


@pytest.mark.parametrize("command", ["boardsize", "komi", "play"])
def test_a_refused_command(play, scripted, command):
    assert play(scripted(refuses=command), "--black random")["error"].startswith(f"W: {command}: refused")


def test_a_late_reply_answers_nothing(play, scripted):
    second_game = threading.Event()
    server = scripted(lambda: second_game.wait(60) and "A1", lambda: second_game.set() or "E5")
    game = play(server, "--timeout-s 1", games=2)
    assert records()[0]["error"] == "B: genmove: no reply within 1 s"
    assert (game["end_reason"], game["moves"][0]["row"]) == ("two_passes", 4)


def test_one_board_is_not_told_its_own_moves_and_is_rebuilt_after_a_rejection(play, scripted):
    server = scripted("E5", "E5", "D4", "resign")
    play(server)
    setup = ["boardsize 9", "clear_board", "komi 7.5"]
    assert server.heard == [
        *(*setup, "genmove B", "genmove W"),
        *(*setup, "play B E5", "genmove W", "genmove B", "quit"),
    ]


def test_two_servers_hear_each_other(play, scripted):
    black, white = scripted("E5"), scripted("D4")
    play(black, f"--host localhost --white-port {white.port}")
    assert black.heard[3:] == ["genmove B", "play W D4", "genmove B", "quit"]
    assert white.heard[3:] == ["play B E5", "genmove W", "play B pass", "genmove W", "quit"]


def test_it_backs_off_from_a_dead_server(go, naps):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        report = go(f"{HARDEN} --max-games 10 --port", deaf.getsockname()[1]).json
    assert report["end_counts"] == {"comm_error": 10}
    assert naps == [0.5, 1, 2, 4, 8, 16, 32, 60, 60]


def test_a_sound_game_ends_the_backoff(play, scripted, naps):
    play(scripted(None, None), "--sleep-s 0.25", games=4)
    assert naps == [0.5, 1, 0.25]


def test_a_players_text_stays_text(go, scripted):
    server = scripted(b"? ``\x1b[2J<script>\n# Head ![x](y)\n\n")
    said = go(f"harden --foreground --max-games 1 --port {server.port}").out
    assert "\x1b" not in said
    span = r"``` B: genmove: refused: ``\x1b[2J<script>\n# Head ![x](y) ```"
    assert f"- {span}: 1\n" in (OUT / "CORE_ISSUES.md").read_text()
    assert f"- last_error: {span}\n" in (OUT / "STATUS.md").read_text()


def test_it_resumes_after_a_torn_line(go, play, scripted):
    play(scripted("a", "a", "a"), games=2)
    first, second = records()
    lines = [json.dumps(first | {"game_id": 7}), "[1]", "{}", json.dumps(second), '{"game_id": 9, "e": "바']
    (OUT / "games.jsonl").write_bytes("\n".join(lines).encode()[:-1])
    (OUT / "errors.jsonl").write_text('{"game_id": 7, "end_r')
    at_start = []
    play(scripted(lambda: at_start.append((OUT / "STATUS.md").read_text()) or "resign"))

    assert "- state: running\n- games: 2\n- resumed_from: 2\n" in at_start[0]
    assert "- state: stopped\n- games: 3\n- resumed_from: 2\n" in (OUT / "STATUS.md").read_text()
    assert [game["game_id"] for game in records()] == [7, 2, 8]
    assert [game["game_id"] for game in records("errors.jsonl")] == [7]


def test_a_signal_between_writing_and_counting_loses_nothing(go, scripted, monkeypatch):
    append = json_lines.append

    def append_and_interrupt(path, record):
        append(path, record)
        monkeypatch.setattr(json_lines, "append", append)
        raise KeyboardInterrupt

    monkeypatch.setattr(json_lines, "append", append_and_interrupt)
    assert go(f"{HARDEN} --port", scripted(None).port, code=130).json["games"] == 1
    assert len(records("errors.jsonl")) == 1


def test_a_seed_repeats_a_soak_but_not_its_earlier_games(go):
    flags = f"{HARDEN} --black random --white random --seed 3 --max-games 1 --max-moves 10"
    for folder in (OUT, OUT, "other"):
        go(flags, "--out-dir", folder)
    first, resumed, again = (
        [(offer["row"], offer["col"]) for offer in game["moves"]]
        for game in records() + records(Path("other/games.jsonl").absolute())
    )
    assert first == again != resumed


@pytest.mark.parametrize(
    "flags",
    [
        *(
            "--white nobody",
            "--white gnugo:11",
            "--white gtp:",
            "--white gtp:no-such-engine",
            "--white gtp:'",
        ),
        *("--white tcp:9", "--white tcp:a..b:9", "--white chat:", "--white random --max-moves 20000"),
        *("--white random --port 9", "--white random --white-port 9", "--white random --host localhost"),
        *(
            "--white random --komi nan",
            "--white random --komi 6.3",
            "--white random --size 26",
            "--white random --out-dir file/logs",
        ),
    ],
)
def test_bad_input_starts_nothing(go, flags):
    Path("file").touch()
    assert go(f"harden --black random --max-games 1 {flags}", code=2).err.startswith("Error: ")
    assert not OUT.exists()
