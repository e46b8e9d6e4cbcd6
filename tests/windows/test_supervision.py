"""A Python script stands in for the game, behind the launcher of the virtual environment."""

import sys
from pathlib import Path

import psutil
import pytest

from anna.godot.process import GameProcess
from tests.processes import has_ended, wait_for

GAME = "import os, pathlib, time; pathlib.Path(f'{os.getpid()}.pid').touch(); time.sleep(600)"
TRAINER = f"""
import pathlib, signal, sys, time
from anna.godot.process import GameProcess
signal.signal(signal.SIGINT, lambda *_: pathlib.Path("interrupted").touch())
game = GameProcess([sys.executable, "-c", {GAME!r}], {{}}, pathlib.Path("game.log"), print)
while not pathlib.Path("interrupted").exists():
    time.sleep(0.05)
sys.exit(game.wait(1))
"""


def start(script):
    return GameProcess([sys.executable, "-c", script], {}, Path("game.log"), print)


def running_game():
    return psutil.Process(int(wait_for(lambda: list(Path().glob("*.pid")))[0].stem))


@pytest.mark.parametrize("at_once", [False, True])
def test_a_stuck_game_is_stopped(at_once):
    process, game = start(GAME), running_game()
    process.stop(at_once=at_once)
    wait_for(lambda: has_ended(game))


def test_a_game_dies_with_a_killed_trainer(console):
    console(sys.executable, "-c", TRAINER)
    game = running_game()
    next(each for each in game.parents() if each.cmdline()[-1] == TRAINER).kill()
    wait_for(lambda: has_ended(game))


def test_a_game_dies_with_a_killed_supervisor():
    process, game = start(GAME), running_game()
    next(each for each in game.parents() if "-I" in each.cmdline()).kill()
    wait_for(lambda: has_ended(game))
    process.stop()


def test_a_game_that_its_launcher_left_behind_is_ended():
    process = start(
        "import glob, subprocess, sys, time\n"
        f"subprocess.Popen([sys.executable, '-c', {GAME!r}])\n"
        "while not glob.glob('stop'): time.sleep(0.05)"
    )
    game = running_game()
    Path("stop").touch()
    wait_for(lambda: has_ended(game) and process.ended)
    assert process.succeeded
    process.stop()


def test_ctrl_c_reaches_the_trainer_alone(console):
    trainer = console(sys.executable, "-c", TRAINER)
    game = running_game()
    trainer.ctrl_c()
    trainer.output(0)
    wait_for(lambda: has_ended(game))


@pytest.mark.parametrize(("status", "is_crash"), [(3, False), (0xC0000005, True)])
def test_a_crash_is_told_from_an_exit(status, is_crash):
    process = start(f"import ctypes; ctypes.windll.kernel32.ExitProcess({status})")
    assert process.wait(300)
    assert (process.was_killed, process.succeeded) == (is_crash, False)
    process.stop()
