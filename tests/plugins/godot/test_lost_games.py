"""Real games that are killed, frozen or slow to start, and the variables that govern their start."""

import signal
from pathlib import Path

import psutil
import pytest

from anna.godot import engines
from anna.training.runs.run import TrainingRun
from tests.conftest import engine_path
from tests.godot.levels import descendants

PROBE = "probe --scene arena --engine godot --num-envs 1 --seconds 0.01"


@pytest.fixture(autouse=True)
def _leaves_no_process(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    before = descendants()
    yield
    assert descendants() <= before


def launcher(name, before_game, *, disguised=False):
    """The real Godot 3 server, with some shell code that runs before each game."""
    path = Path("bin", name).absolute()
    path.parent.mkdir(exist_ok=True)
    disguise = '[ "$1" = --help ] && exit\n' * disguised
    real = engine_path("godot3")
    path.write_text(
        f'#!/bin/sh\n{disguise}if [ "$1" = --path ]; then {before_game}; fi\nexec "{real}" "$@"\n'
    )
    path.chmod(0o755)
    return path


def test_training_outlives_a_killed_game_and_a_frozen_one(cli, godot_bin, monkeypatch):
    blows, tick = [(1000, signal.SIGKILL), (3000, signal.SIGSTOP)], TrainingRun.tick

    def tick_and_strike(run, *arguments):
        tick(run, *arguments)
        if blows and run.steps >= blows[0][0]:
            games = [each for each in psutil.Process().children(recursive=True) if not each.children()]
            next(game for game in games if "--fixed-fps" in game.cmdline()).send_signal(blows.pop(0)[1])

    monkeypatch.setattr(TrainingRun, "tick", tick_and_strike)
    line = "train --scene arena --engine godot --timesteps 5000 --set step_timeout_sec=2 --json --godot-bin"
    trained = cli(line, godot_bin)
    assert "quit or crashed. Restarting" in trained.err
    assert "did not answer within 2 s. Restarting" in trained.err
    assert 5000 <= trained.json["timesteps"] < 5100


def test_a_game_that_fails_to_start_is_tried_again_only_if_asked(cli, monkeypatch):
    monkeypatch.setenv(
        "GODOT_BIN", str(launcher("godot3", 'echo >> tries; [ "$(wc -l < tries)" = 3 ] || exit 1'))
    )
    assert "ended before it connected" in cli(PROBE, code=1).err
    monkeypatch.setenv("ANNA_CONNECT_MAX_RETRIES", "5")
    assert cli(PROBE).err.count("Trying again") == 1


@pytest.mark.parametrize("blow", ["KILL", "SEGV", "KILL $PPID"])  # the game's parent is its supervisor
def test_a_game_that_is_killed_or_crashes_as_it_starts_gets_another_chance(cli, blow):
    mortal = launcher("godot3", f"[ -e killed ] || {{ touch killed; kill -{blow} $$; }}")
    assert "Trying again" in cli(PROBE, "--godot-bin", mortal).err


def test_the_ready_timeout_ends_a_game_that_hangs(cli, monkeypatch):
    monkeypatch.setenv("ANNA_GODOT_READY_TIMEOUT_SEC", "0.2")
    assert "within 0.2 s" in cli(PROBE, "--godot-bin", launcher("godot3", "sleep 60"), code=1).err


def test_the_server_build_is_preferred_and_may_be_fallen_back_from(cli, monkeypatch):
    server = launcher("godot3-server", "exit 1")
    launcher("godot3", "true", disguised=True)
    monkeypatch.setattr(engines, "_usual_folders", lambda: [server.parent])
    monkeypatch.setattr(engines, "has_display", lambda: True)
    cli(PROBE, code=1)
    monkeypatch.setenv("ANNA_GODOT_SERVER_FALLBACK", "1")
    assert "instead of the server build" in cli(PROBE).err
    monkeypatch.setenv("ANNA_GODOT_PREFER_SERVER", "0")
    assert "instead of" not in cli(PROBE).err
    cli(PROBE, "--godot-bin", server, code=1)


def test_the_games_variables_reach_it_and_max_fps_does_not(cli, monkeypatch):
    for name in ("ANNA_GODOT_MAX_FPS", "ANNA_RL_MAX_STEPS", "ODISEA_QUIET_PERFMON"):
        monkeypatch.setenv(name, "0")
    probed = cli(PROBE, "--godot-bin", launcher("godot3", 'env > seen; echo "$@" >> seen'))
    assert "Warning: ANNA_GODOT_MAX_FPS is ignored" in probed.err
    seen = Path("seen").read_text()
    assert {"ANNA_RL_MAX_STEPS=0", "ODISEA_QUIET_PERFMON=0"} <= set(seen.splitlines())
    assert "MAX_FPS" not in seen
    assert "--max-fps" not in seen
