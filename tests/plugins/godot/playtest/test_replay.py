"""`anna replay`, with real engines."""

import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from anna.godot.tapes.tape import Step, Stick, Tape
from tests.conftest import engine_path
from tests.godot.conftest import _leaves_no_process, _own_folders  # noqa: F401
from tests.godot.test_window import display  # noqa: F401
from tests.plugins.godot.playtest.games import area_2d, yard

WALK = Tape(
    project="game",
    scene="res://level.tscn",
    view="side",
    pixels=32,
    tick_rate=60,
    stick=Stick(left="ui_left", right="ui_right"),
    reaches=("Coin1",),
    steps=(Step(6, (0, 0), (), (0, 0)), Step(54, (-1, 0), ())),
)
NEAR, FAR = [(-100, -16)], [(300, -16)]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")


def game(godot="godot4", folder="game", coins=NEAR, build=None):
    return yard(Path(folder).absolute(), engine_path(godot), coins=coins, build=build)


def replay(cli, flags="", godot="godot4", code=0, **changes):
    WALK.model_copy(update=changes).save(Path("walk.tape"))
    return cli(f"replay walk.tape --json {flags} --godot-bin", engine_path(godot), code=code)


def small_window(flat):
    keys = ("width", "height") if flat.engine.major == 3 else ("viewport_width", "viewport_height")
    flat.settings += f"[display]\nwindow/size/{keys[0]}=240\nwindow/size/{keys[1]}=120\n"
    flat.settings += '[rendering]\nrenderer/rendering_method="gl_compatibility"\n'
    code = 'func _process(_delta):\n\tposition.x = 200 + get_node("../Player").position.x\n'
    code += "func _draw():\n\tdraw_rect(Rect2(0, 40, 20, 20), Color(1, 0, 0))\n"
    flat.node("Shadow", "Node2D", code=code)


@pytest.mark.parametrize("godot", ["godot3", "godot4"])
def test_a_tape_passes_in_its_project_and_fails_in_a_copy_that_has_changed(godot, cli):
    game(godot)
    report = replay(cli, godot=godot).json
    assert (report["reached"], report["missed"], report["ended"]) == (["Coin1"], [], "finished")
    assert (report["steady"], report["exact"], report["astray"]) == (True, True, None)

    game(godot, "copy", FAR, lambda flat: flat.box("Wall", -60, -200, -40, 0))
    steps = (WALK.steps[0], WALK.steps[1]._replace(at=tuple(report["position"])))
    failed = replay(cli, "--project copy", godot, code=3, steps=steps)
    assert (failed.json["reached"], failed.json["missed"], failed.json["tries"]) == ([], ["Coin1"], 1)
    assert failed.json["astray"] == [0, 0]
    assert "no longer reaches Coin1" in failed.err


def test_an_unsteady_tape_gets_three_tries_and_a_changed_tick_rate_is_noted(cli):
    game(coins=FAR)
    failed = replay(cli, "--scene game/level.tscn", code=3, steady=False, tick_rate=30, project="")
    assert (failed.json["steady"], failed.json["tries"]) == (False, 3)
    assert "played 3 times" in failed.err
    assert "made at 30 ticks a second, and the game now has 60" in failed.err


@pytest.mark.parametrize(
    ("effect", "shows", "ended", "again"),
    [
        ("pass", "script_error {}:1", "finished", False),
        ("OS.kill(OS.get_process_id())", "crash", "crash", True),
        ("OS.delay_msec(9000)", "freeze", "freeze", True),
    ],
)
def test_it_tells_whether_a_finding_happened_again(effect, shows, ended, again, cli):
    level = game(coins=(), build=lambda flat: area_2d(flat, "Mine", -100, -16, effect))
    (script,) = (f"res://{f.name}" for f in level.parent.glob("*.gd") if "_on_entered" in f.read_text())
    flags = "--set step_timeout_sec=1.5" * (shows == "freeze")
    done = replay(cli, flags, reaches=(), shows=shows.format(script))
    assert (done.json["ended"], done.json["happened_again"]) == (ended, again)
    assert f"{'happened' if again else 'did not happen'} again" in done.err


def test_only_a_script_error_with_the_same_message_happened_again(cli):
    level = game(coins=(), build=lambda flat: area_2d(flat, "Mine", -100, -16, 'get_node("Nothing").show()'))
    unsure = replay(cli, reaches=(), shows="script_error res://Mine.gd:1")
    assert unsure.json["happened_again"] is None and "cannot tell" in unsure.err
    (error,) = unsure.json["script_errors"]
    assert "Nothing" in (level.parent / error["file"][6:]).read_text().splitlines()[error["line"] - 1]
    sure = replay(cli, reaches=(), shows="script_error res://Mine.gd:1", message=error["message"])
    assert sure.json["happened_again"] and "that happened again" in sure.err


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")
def test_a_video_shows_the_game_at_an_even_pace(cli):
    game(build=small_window)
    assert replay(cli, "--video walk.gif").json["reached"] == ["Coin1"]
    with Image.open("walk.gif") as video:
        rows = [np.asarray(frame.convert("RGB"), int)[50] for frame in ImageSequence.Iterator(video)]
    assert len(rows[0]) == 240
    strides = np.diff([(row[:, 0] - row[:, 1] > 200).argmax() for row in rows[-8:]])
    assert strides.max() < 0 and np.ptp(strides) <= 1


@pytest.mark.usefixtures("display")
def test_a_window_plays_at_the_speed_of_the_game(cli):
    game(build=small_window)
    begun = time.monotonic()
    assert replay(cli, "--watch", steps=(Step(120, (-1, 0), ()),)).json["reached"] == ["Coin1"]
    assert time.monotonic() - begun > 2


@pytest.mark.usefixtures("display")
def test_a_window_that_closes_early_says_nothing_against_the_tape(cli):
    def build(flat):
        small_window(flat)
        area_2d(flat, "Close", -40, -16, "get_tree().quit()")  # as the window's close button does

    game(coins=FAR, build=build)
    steps = (WALK.steps[0], Step(120, (-1, 0), (), (-300, 0)))
    done = replay(cli, "--watch", steps=steps, shows="crash")
    assert (done.json["ended"], done.json["astray"], done.json["happened_again"]) == ("closed", None, None)
    assert "The window closed" in done.err and "course" not in done.err


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--watch", "no display"),
        ("--watch --video a.gif", "do not go together"),
        ("--video a.avi", "End its name with"),
        ("--video walk.tape/a.gif", "is not a folder"),
        ("--project nowhere", "nowhere is not a Godot project"),
        ("--scene res://gone.tscn", "has no scene res://gone.tscn"),
        ("--scene gone.tscn", "There is no scene at gone.tscn"),
    ],
)
def test_bad_flags_are_refused(flags, complaint, cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    game()
    assert complaint in replay(cli, flags, code=2).err


def test_a_tape_with_no_project_says_how_to_name_one(cli):
    assert "with --project" in replay(cli, code=2).err
