import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from anna.core.errors import InputError, RunError, SceneLostError
from anna.core.listener import Listener
from anna.plugins.godot.odisea.frames import NARROW
from anna.plugins.godot.odisea.ports import reserved_ports
from anna.training.api import train
from tests.plugins.godot.odisea.games import SPRINT, engines, play, scripted, started

LEVEL = Path("core_v2/tests/TestScene_RL.tscn")
SOUND = json.dumps({"obs": [0.5] * 12, "reward": 0, "done": False}).encode() + b"\n"
PACKED = NARROW.pack(*[0.5] * 12, 0, 0)


def attached(port, **settings):
    return started(bridge="odisea", launch=False, port=port, **settings)


@pytest.mark.parametrize(
    ("stop", "cause"), [("kill", "quit or crashed"), ("suspend", "did not answer within 1 s")]
)
def test_a_lost_game_raises_and_no_frame_is_invented(game, stop, cause):
    with started(step_timeout_sec=1) as scene:
        scene.reset(0)
        getattr(engines()[0], stop)()
        with pytest.raises(SceneLostError, match=cause):
            play(scene, SPRINT, 100)


def test_training_goes_on_after_a_crash(game, caplog):
    class Killer(Listener):
        struck = False

        def on_progress(self, progress):
            if not self.struck:
                engines()[0].kill()
                self.struck = True

    assert train(timesteps=600, num_envs=2, listeners=[Killer()]).timesteps >= 600
    assert "quit or crashed" in caplog.text


def test_no_game_outlives_a_trainer_that_is_killed(game):
    command = [sys.executable, "-m", "anna", "train", "--num-envs", "2"]
    with subprocess.Popen(command, stderr=subprocess.STDOUT, stdout=subprocess.PIPE, text=True) as trainer:
        assert any(line.startswith("Training") for line in trainer.stdout)
        children = psutil.Process(trainer.pid).children(recursive=True)
        trainer.kill()
    assert len(children) >= 4
    for _ in range(100):
        children = psutil.wait_procs(children, 0.1)[1]
        if all(child.status() == psutil.STATUS_ZOMBIE for child in children):
            return
    pytest.fail(f"{children} are left")


def test_a_scene_with_no_player_is_bad_input(game):
    LEVEL.write_text(LEVEL.read_text().replace('name="Player"', 'name="Statue"'))
    with pytest.raises(InputError, match="has no player"), started():
        pass


def test_a_scene_that_never_listens_says_what_to_do(game):
    LEVEL.write_text(LEVEL.read_text().replace("script = ExtResource( 2 )", ""))
    with pytest.raises(RunError, match="--bridge anna"), started(ready_timeout_sec=0.5):
        pass


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('printerr("[ANNA] Failed to listen on port 1")', "could not listen"),
        ('printerr("out of memory")\n\tget_tree().quit()', "ended before it listened.\n(?s:.*)out of memory"),
    ],
)
def test_a_game_that_fails_to_start_is_not_waited_for(game, line, cause):
    Path("core_v2/anna/bridge.gd").write_text(f"extends Node\nfunc _ready():\n\t{line}\n")
    with pytest.raises(RunError, match=cause), started():
        pass


def test_attaching_to_nothing_says_how_to_start_the_game():
    with (
        reserved_ports(1, None) as (port,),
        pytest.raises(RunError, match=f"ANNA_RL_MODE=1 ANNA_PORT={port}"),
        attached(port, ready_timeout_sec=0.1),
    ):
        pass


@pytest.mark.parametrize("greeting", [b'{"fps":60,"position":[0,1,0]}\n', b"220 ready, and no game. " * 6])
def test_a_port_that_serves_something_else_is_refused(greeting):
    with scripted(greeting) as port, pytest.raises(RunError, match="ANNA_RL_MODE=1"), attached(port):
        pass


@pytest.mark.parametrize(
    ("sound", "broken", "cause"),
    [
        (SOUND, SOUND.replace(b"0.5", b"nan", 1), "not finite"),
        (PACKED, NARROW.pack(*[0.5] * 12, float("inf"), 0), "not finite"),
        (SOUND, SOUND.replace(b"0.5, ", b"", 1), "12 or 13 values"),
        (PACKED, PACKED[:-1] + b"\x07", "not a frame"),
        (PACKED, PACKED[:20], "stalled"),
    ],
)
def test_a_broken_frame_loses_the_game(sound, broken, cause):
    with scripted(sound, sound, sound, broken) as port, attached(port, step_timeout_sec=0.5) as scene:
        scene.reset(0)
        with pytest.raises(SceneLostError, match=cause):
            play(scene, SPRINT, 1)


def test_the_greeting_may_hold_any_reward():
    greeting = SOUND.replace(b": 0,", b": nan,").replace(b"false", b"true")
    with scripted(greeting, SOUND, SOUND) as port, attached(port) as scene:
        assert not scene.reset(0).ended.any()
