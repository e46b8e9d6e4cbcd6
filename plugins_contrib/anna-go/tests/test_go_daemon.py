"""The soak as a process, and with real engines."""

import shlex
import sys
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import anna
from anna_go.child import find_engine
from anna_go.game_log import read_games
from anna_go.gtp.links import PipeLink
from anna_go.labelling.installation import find_katago
from anna_go.players import open_player
from benchmarks.go_soak import soak_with_kills


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_it_detaches_holds_its_folder_and_stops(go, eventually):
    flags = "harden --black random --white random --size 5 --sleep-s 600 --out-dir=-soak --json"
    status = Path("-soak/STATUS.md")
    pid = go(flags).json["pid"]
    try:
        assert "- state: running\n" in status.read_text()
        for again in (flags, f"{flags} --foreground"):
            assert "already running" in go(again, code=2).err
        eventually(lambda: "- games: 1\n" in status.read_text())
    finally:
        stopped = go("stop --out-dir=-soak --json").json
    assert stopped["pid"] == pid
    assert "- state: stopped\n- games: 1\n" in status.read_text()
    assert [game.size for game in read_games(Path("-soak/games.jsonl"))] == [5]
    assert not go("stop --out-dir=-soak --json").json["stopped"]


def test_a_daemon_that_cannot_start_says_why(go):
    Path("games.jsonl").write_text('{"version": 2}\n')
    assert "Upgrade anna-go" in go("harden --black random --white random --out-dir .", code=2).err


def test_stop_trusts_no_stale_id(go):
    Path("daemon.pid").write_text(str(psutil.Process().pid))
    Path(".lock").touch()
    assert go("stop --out-dir .").out.startswith("No soak")


def test_kills_lose_and_repeat_nothing(tmp_path):
    counts = soak_with_kills(tmp_path / "soak", games=24, kills=2)
    assert [counts[key] for key in ("games", "kills", "lost", "repeated", "errors_amiss")] == [24, 2, 0, 0, 0]


def test_a_busy_engine_dies_with_a_killed_soak(go_process, eventually):
    Path("child.py").write_text("import os, time; open(f'{os.getpid()}.pid', 'w').close(); time.sleep(600)")
    script = "import subprocess, sys; input(); subprocess.run([sys.executable, '-S', 'child.py'])"
    engine = "gtp:" + shlex.join([sys.executable, "-S", "-c", script])
    soak = go_process("harden --foreground --white random --black", engine)
    eventually(lambda: any(Path().glob("*.pid")))
    family = [each.pid for each in psutil.Process(soak.pid).children(recursive=True)]
    assert int(next(Path().glob("*.pid")).stem) in family
    soak.kill()
    eventually(lambda: all(map(has_ended, family)))


@pytest.mark.parametrize(
    ("script", "flags", "error"),
    [
        (
            "import sys; sys.stderr.write('noise\\n' * 50_000); sys.exit('no network')",
            "",
            "ended: no network",
        ),
        ("import time; time.sleep(600)", "--timeout-s 0.1", "no reply within 0.1 s"),
    ],
)
def test_an_engine_that_fails_is_reported_and_ended(go, script, flags, error):
    before = set(psutil.Process().children())
    engine = "gtp:" + shlex.join([sys.executable, "-S", "-c", script])
    report = go(f"harden --foreground --max-games 1 --json --white random {flags} --black", engine).json
    assert error in report["last_error"]
    assert set(psutil.Process().children()) <= before


def test_writing_to_an_engine_that_has_died_says_so():
    with closing(PipeLink([sys.executable, "-S", "-c", ""])) as link:
        for step in (lambda: link.receive(60), lambda: link.send(bytes(2**20))):
            with pytest.raises(ConnectionError, match="the program ended"):
                step()


def test_an_engines_windows_path_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr("anna_go.players.sys", SimpleNamespace(platform="win32"))
    for written in (r"C:\katago#2\katago.exe", r'"C:\my engines\katago.exe"'):
        with pytest.raises(anna.InputError) as refusal:
            open_player(f"gtp:{written} gtp")
        assert refusal.value.cause.startswith(written.strip('"') + " is not")


def test_gnu_go_leaves_no_dead_stones(go, gnugo):
    go("harden --foreground --black random --white gnugo:1 --size 7 --seed 0 --max-games 1 --out-dir .")
    (game,) = read_games(Path("games.jsonl"))
    assert (game.end_reason, game.rejects, game.result) == ("two_passes", {}, "W+56.5")


def test_katago_plays_gnu_go(go, gnugo, katago):
    Path("gtp.cfg").write_text(
        "rules = chinese-ogs\nmaxVisits = 1\nnumSearchThreads = 1\nponderingEnabled = false\n"
        "logAllGTPCommunication = false\nlogSearchInfo = false\nallowResignation = false\n"
        "resignThreshold = -1\n"
        "defaultBoardSize = 7\nnnCacheSizePowerOfTwo = 10\nnnMutexPoolSizePowerOfTwo = 8\n"
    )
    engine = shlex.join([katago, "gtp", "-config", "gtp.cfg", "-model", str(find_katago(katago).network)])
    go(
        "harden --foreground --size 7 --seed 0 --max-games 1 --out-dir . --white gnugo:1 --black",
        f"gtp:{engine}",
    )
    (game,) = read_games(Path("games.jsonl"))
    assert (game.end_reason, game.error, game.rejects) == ("two_passes", "", {})
    assert game.plies > 10


def test_a_missing_engine_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("GNUGO_BIN", "nowhere/gnugo")
    with pytest.raises(anna.InputError, match="apt install gnugo"):
        find_engine("gnugo")
