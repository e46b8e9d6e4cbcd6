"""Games that never come, hang, quit or crash, and trainers that die."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from anna.core.errors import InputError, RunError
from anna.godot.bridge.game import start_games
from anna.godot.bridge.pilots import launch_pilots
from anna.nav.pilot import GROUNDED
from tests.conftest import ENGINES, engine_path
from tests.godot.levels import BODY, STAND, Sketch, descendants, place, play
from tests.plugins.godot.projects import script as write_script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses shell scripts and POSIX signals")

ON_TICK_20 = """
var ticks = 0
func _physics_process(_delta):
    ticks += 1
    if ticks == 20:
        printerr("last words")
        %s
"""
HANG = "while true: OS.delay_msec(50)"
TRAINER = f"""
import signal, sys
from pathlib import Path
from tests.godot.levels import STAND, Sketch, play

signal.signal(signal.SIGINT, lambda *_: None)
sketch = Sketch(Path(sys.argv[1]), sys.argv[2])
sketch.script({ON_TICK_20 % HANG!r})
with sketch.pilots() as pilots:
    print("ready", flush=True)
    for line in sys.stdin:
        print(len(play(pilots, STAND, int(line))), flush=True)
"""


@pytest.fixture
def quick_sketch(tmp_path):
    """For faults that do not depend on the engine."""
    return Sketch(tmp_path / "project", engine_path("godot3"))


def fake_launch(sketch, script, **options):
    """The script stands in for the game alone: the real engine runs anna's empty project."""
    folder, real = sketch.root.parent, sketch.engine.path
    game = write_script(folder / "fake-game", script)
    fake = write_script(
        folder / "fake-godot", f'#!/bin/sh\n[ "$1" = --path ] && exec {game}\nexec {real} "$@"\n'
    )
    return sketch.launch(engine=replace(sketch.engine, path=fake), **options)


def wait_until(condition, seconds=20):
    for _ in range(20 * seconds):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("get_tree().quit()", "quit or crashed.*last words.*exited with status"),
        ("OS.kill(OS.get_process_id())", "quit or crashed.*last words.*killed by signal 9"),
        (HANG, "stalled.*last words"),
    ],
)
def test_a_game_that_fails_midway_is_reported_with_its_output(sketch, fault, report):
    sketch.script(ON_TICK_20 % fault)
    timeout = 1 if fault == HANG else 30
    with (
        sketch.pilots(repeat=50, step_timeout=timeout) as pilots,
        pytest.raises(RunError, match=f"(?s){report}"),
    ):
        play(pilots, STAND)


def test_a_game_that_ends_before_connecting(quick_sketch):
    launch = fake_launch(quick_sketch, "#!/bin/sh\necho no video driver\nexit 3\n")
    with pytest.raises(RunError, match=r"(?s)ended before it connected.*no video driver.*status 3"):
        start_games([launch] * 2, {"mode": "bake"})


def test_a_game_that_never_connects_is_ended_with_all_that_it_started(quick_sketch):
    launch = fake_launch(quick_sketch, "#!/bin/sh\nsleep 60 &\necho $!\nwait\n", connect_timeout=1)
    with pytest.raises(RunError, match="did not connect within 1 s") as failure:
        start_games([launch], {"mode": "bake"})
    grandchild = int(failure.value.output.splitlines()[0])
    wait_until(lambda: not psutil.pid_exists(grandchild) or is_gone(psutil.Process(grandchild)))


def test_a_game_of_another_protocol_version_is_refused(quick_sketch):
    script = f"""#!{sys.executable}
import os, socket
from anna.godot.bridge.wire import Wire
connection = socket.create_connection(("127.0.0.1", os.environ["ANNA_BRIDGE_PORT"]))
Wire(connection).send_message({{"protocol": 99, "token": os.environ["ANNA_BRIDGE_TOKEN"]}})
connection.recv(1)
"""
    with pytest.raises(InputError, match="version 99"):
        start_games([fake_launch(quick_sketch, script)], {"mode": "bake"})


def test_a_game_is_ended_even_if_its_supervisor_was_killed(quick_sketch):
    quick_sketch.script(ON_TICK_20 % HANG)
    before = descendants()
    with quick_sketch.pilots(repeat=50, step_timeout=0.3) as pilots:
        supervisor, game = sorted(descendants() - before, key=lambda process: -len(process.children()))
        supervisor.kill()
        with pytest.raises(RunError, match="stalled"):
            play(pilots, STAND)
    wait_until(lambda: is_gone(game))


def test_ctrl_c_spares_the_game_and_sigkill_leaves_not_even_a_hung_one(tmp_path):
    command = [sys.executable, "-c", TRAINER, tmp_path / "project", engine_path("godot3")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, cwd=ENGINES.parent.parent, start_new_session=True, **pipes) as trainer:
        try:
            assert trainer.stdout.readline() == "ready\n"
            family = psutil.Process(trainer.pid).children(recursive=True)
            os.killpg(trainer.pid, signal.SIGINT)
            trainer.stdin.write("3\n100\n")
            assert trainer.stdout.readline() == "3\n"
            wait_until(lambda: "last words" in next((tmp_path / "logs").iterdir()).read_text())
        finally:
            trainer.kill()
    assert len(family) == 2
    wait_until(lambda: all(map(is_gone, family)))


def test_a_taken_port_is_bad_input(quick_sketch):
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(InputError, match="--port"):
        quick_sketch.pilots(port=other.getsockname()[1])


def test_the_logged_command_attaches_a_game_and_one_with_a_stale_token_is_turned_away(sketch, caplog):
    sketch.floor()
    launch = sketch.launch(attach=True, port=free_port(), connect_timeout=30)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(launch_pilots, launch, BODY, games=1, count=1, repeat=1)
        wait_until(lambda: caplog.messages)
        port, token, *command = shlex.split(caplog.messages[0].splitlines()[-1])
        stale = subprocess.run(
            ["env", port, f"{token}0", *command], capture_output=True, text=True, timeout=30
        )
        assert "refused this game" in stale.stderr
        with subprocess.Popen(["env", port, token, *command]) as game:
            (pilots,) = waiting.result()
            place(pilots, (0, 0, 0, 0))
            assert play(pilots, STAND)[0, 0, GROUNDED]
            pilots.close()
            assert game.wait(30) == 0
