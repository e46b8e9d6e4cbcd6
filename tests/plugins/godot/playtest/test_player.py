"""Playtests by a level's own player, in real engines."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from anna import GateError, InputError
from anna.godot.project import find_project
from anna.godot.tapes.replaying import replay
from anna.godot.tapes.tape import Step, Stick, Tape
from anna.plugins.godot.playtest import playtest
from anna.plugins.godot.playtest.search import agenda
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.moves import Rehearsal
from anna.plugins.godot.playtest.search.objectives import sort_things
from anna.plugins.godot.playtest.settings import PlaytestSettings
from tests.conftest import engine_path
from tests.godot.conftest import _leaves_no_process  # noqa: F401
from tests.godot.levels import Sketch
from tests.godot.levels_2d import RUNNER, Sketch2D
from tests.godot.players import ACTIONS, add_player
from tests.plugins.godot.playtest.games import area_2d, cellar, chasm, saved, vault, yard


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    monkeypatch.setattr(agenda, "_LOOKING_ROUND", 120.0)


def play(level, godot="godot4", **settings):
    return playtest(level, godot_bin=engine_path(godot), episodes=16, **settings)


def reached(result):
    return {each.name: each.reached for each in result.objectives}


def faults(result):
    return {each.kind: each for each in result.faults}


@pytest.mark.parametrize("godot", ["godot3", "godot4"])
def test_a_key_is_taken_before_its_door_and_one_tape_takes_everything(godot, tmp_path, cli):
    result = play(vault(Sketch(tmp_path / "game", engine_path(godot))), godot)
    assert result.by_player.tally == {"coin": (2, 2), "goal": (1, 1), "key": (1, 1), "lock": (1, 1)}
    assert (result.played_by, result.faults) == ("player", [])
    assert "quit_run" not in result.by_player.moves
    tour = result.by_player.tour
    assert (tour.stick.frame, len(tour.reaches)) == ("camera", 5)
    assert tour.reaches.index("Key") < tour.reaches.index("Goal")
    goal = next(each for each in result.to_json()["objectives"] if each["name"] == "Goal")
    assert "Goal" in cli("replay --json --godot-bin", engine_path(godot), goal["tape"]).json["reached"]


def test_a_key_behind_its_own_door_is_not_reached_and_nothing_is_called_confirmed(tmp_path, monkeypatch):
    monkeypatch.setattr(agenda, "_PATIENCE", 300.0)
    result = play(vault(Sketch(tmp_path / "game", engine_path("godot4")), key=(6, 0.5, 5)))
    assert [name for name, is_reached in reached(result).items() if not is_reached] == ["Goal", "Key"]
    key = next(each for each in result.to_json()["objectives"] if each["name"] == "Key")
    assert (key["tape"], key["path_found"]) == (None, False)
    assert 2.0 < key["closest"] < 4.0
    assert {each.name for each in result.faults if each.kind == "no_path_to_goal"} == {"Goal", "Key"}
    assert not any(each.confirmed for each in result.findings)
    with pytest.raises(GateError):
        result.enforce(strict=True)


@pytest.mark.parametrize("godot", ["godot3.2", "godot4"])
def test_a_dash_that_the_geometry_knows_nothing_of_leads_to_the_exit(godot, tmp_path):
    result = play(chasm(tmp_path / "game", engine_path(godot)), godot)
    exit_ = next(each for each in result.objectives if each.name == "Portal")
    assert (exit_.kind, exit_.reached, exit_.path_found) == ("exit", True, False)
    assert exit_.leads_to == "res://next.tscn"
    assert any("dash" in step.buttons for step in exit_.tape.steps)
    assert (list(result.by_player.hazards), result.faults) == (["Bottom"], [])


def test_a_player_that_reads_keys_works_a_lever(tmp_path):
    result = play(cellar(tmp_path / "game", engine_path("godot4")))
    assert (reached(result), result.faults) == ({"Gem": True, "Lever": True}, [])
    assert set(result.by_player.moves) == {"key A", "key D", "key W", "key S", "interact"}


def test_a_trap_a_false_floor_a_fall_and_a_script_error_each_have_a_tape(tmp_path):
    flat = Sketch2D(tmp_path / "game", engine_path("godot4"))
    flat.box("West", -532, -900, -500, 532)
    flat.box("PitFloor", -500, 500, -400, 532)
    flat.box("Home", -400, 0, 200, 532)
    flat.node("Plank", "StaticBody2D", at=(200, 0))
    flat.node("Plank/Paint", "Polygon2D", polygon="PoolVector2Array( 0, 0, 96, 0, 96, 16, 0, 16 )")
    flat.box("Beyond", 296, 0, 600, 32)
    flat.box("East", 600, -900, 632, 32)
    area_2d(flat, "Coin", 500, -16, "body.get_node_or_null('Purse').add(1)")
    flat.player(0, 0)
    found = faults(play(saved(flat)))
    assert {"trap", "fell_through", "out_of_bounds", "script_error"} <= set(found)
    assert (found["script_error"].name, found["script_error"].nodes) == ("res://Coin.gd:6", ("Coin",))
    assert Tape.load(found["script_error"].tape_file).message == found["script_error"].detail != ""
    assert found["fell_through"].name == "Plank"
    places = {kind: each.position[0] * 32 for kind, each in found.items()}
    assert -500 < places["trap"] < -400
    assert 200 < places["fell_through"] < 296
    assert all(found[kind].tape_file.is_file() for kind in ("trap", "fell_through", "out_of_bounds"))


@pytest.mark.parametrize(
    ("kind", "effect"),
    [("crash", 'OS.crash("no idol")'), ("freeze", "while true: OS.delay_msec(20)")],
)
def test_a_crash_or_a_freeze_is_reported_where_it_happens(kind, effect, tmp_path, monkeypatch):
    def build(flat):
        area_2d(flat, "Idol", 300, -16, f"if body.motion.x != 0:\n\t{effect}", half=(8, 60))

    monkeypatch.setattr(agenda, "_LOOKING_ROUND", 0.0)
    level = yard(tmp_path / "game", engine_path("godot4"), coins=(), build=build)
    finding = faults(play(level, step_timeout_sec=2))[kind]
    assert (finding.confirmed, finding.nodes) == (True, ("Idol",))
    assert finding.position[0] * 32 == pytest.approx(300, abs=160)


def test_a_game_that_does_not_repeat_itself_has_unsteady_tapes(tmp_path):
    windy = RUNNER.replace("\t{slide}", "\trandomize()\n\tmotion.x += randf_range(-90, 90)\n\t{slide}")
    result = play(yard(tmp_path / "game", engine_path("godot4"), code=windy))
    assert all(reached(result).values())
    assert not result.by_player.is_steady
    assert not all(each.tape.steady for each in result.objectives)


def test_a_target_needs_no_area_and_is_not_reached_through_a_wall(tmp_path, monkeypatch):
    def build(flat):
        flat.node("FlagA", at=(-100, -10))
        flat.node("FlagB", at=(-342, -10))  # just outside

    monkeypatch.setattr(agenda, "_PATIENCE", 200.0)
    result = play(yard(tmp_path / "game", engine_path("godot4"), coins=(), build=build), target=["flag*"])
    assert reached(result) == {"FlagA": True, "FlagB": False}


def test_a_coin_that_sleeps_until_it_is_on_screen_wakes(tmp_path):
    def build(flat):
        flat.node("Coin1/Enabler", "VisibleOnScreenEnabler2D")
        flat.node("Player/Camera", "Camera2D")

    level = yard(tmp_path / "game", engine_path("godot4"), coins=((-200, -16),), build=build)
    blank = Tape(
        scene="res://level.tscn", view="side", pixels=32, tick_rate=60, stick=Stick(left="ui_left"), steps=()
    )
    launch = replace(
        Sketch2D(tmp_path / "other", engine_path("godot4")).launch(), project=find_project(level.parent)
    )
    assert replay(blank.model_copy(update={"steps": (Step(90, (-1, 0), ()),)}), launch).reached == ["Coin1"]


def test_a_coin_that_no_longer_senses_the_player_fails_its_baseline(tmp_path):
    level = yard(tmp_path / "game", engine_path("godot4"), coins=((-100, -16),))
    play(level, accept=True)
    level.write_text(
        level.read_text().replace(
            'type="Area2D" parent="."]', 'type="Area2D" parent="."]\ncollision_mask = 2'
        )
    )
    (fault,) = play(level, baseline=level.with_name("playtest-baseline.toml")).new_faults
    assert (fault.kind, fault.name) == ("no_longer_reached", "Coin1")
    assert "collision mask" in fault.detail


_AXES = """
    var x = Input.get_action_strength("move_right") - Input.get_action_strength("move_left")
    var z = Input.get_action_strength("move_back") - Input.get_action_strength("move_forward")
"""


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        ("world", "velocity = Vector3(x, 0, z) * 5"),
        ("body", "velocity = transform.basis * Vector3(x, 0, z) * 5"),
        ("body", "rotate_y(-4 * x * delta)\nvelocity = transform.basis.z * z * 5"),
    ],
)
def test_the_directions_are_learnt_by_trying_them_and_a_hidden_pause_is_dropped(frame, code, tmp_path):
    sketch = Sketch(tmp_path / "game", engine_path("godot4"))
    sketch.node("Eye", "Camera", basis=[[0, 0, -1], [0, 1, 0], [1, 0, 0]])
    pausing = (
        'if Input.is_action_pressed("map") or Input.is_action_pressed("wave"):\n    get_tree().paused = '
    )
    pausing += 'Input.is_action_pressed("map")'
    turned = [[0, 0, 1], [0, 1, 0], [-1, 0, 0]]
    add_player(sketch, _AXES, code, pausing, actions=(*ACTIONS, "map", "wave"), basis=turned)
    blank = Tape(scene="res://level.tscn", tick_rate=60, stick=Stick(), steps=())
    with closing(Rehearsal(Games(sketch.launch(), blank), PlaytestSettings())) as rehearsal:
        rehearsal.meet_player()
        moves = rehearsal.find_moves()
    assert (moves.stick.frame, moves.others) == (frame, ("wave",))


def test_a_player_that_dies_at_once_gets_its_cause(tmp_path):
    def build(flat):
        area_2d(flat, "Lava", 0, -16, "get_tree().reload_current_scene()")

    level = yard(tmp_path / "game", engine_path("godot4"), build=build)
    with pytest.raises(InputError, match=r"the level reloads after 0\.\d s with no input") as raised:
        play(level, **{"godot.playtest.played_by": "player"})
    assert "--ignore" in raised.value.mend


def test_the_pilot_plays_where_there_is_no_player_and_says_why(tmp_path):
    flat = Sketch2D(tmp_path / "game", engine_path("godot4"))
    flat.room(0, 0, 600, 400)
    result = play(saved(flat), model="pretrained", view="top-down", verify_episodes=4)
    assert (result.played_by, result.objectives) == ("pilot", [])
    assert "godot.playtest.player" in result.without_player


def test_ctrl_c_keeps_what_was_found(tmp_path):
    level = yard(tmp_path / "game", engine_path("godot4"), coins=((-200, -16), (0, -700)))
    line = [
        "playtest",
        "--scene",
        level,
        "--godot-bin",
        engine_path("godot4"),
        "--episodes",
        "16",
        "--out",
        "out",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "anna", *line], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True,
        start_new_session=True,
    ) as process:  # fmt: skip
        next(each for each in process.stderr if each.startswith("search"))
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 130
    found = json.loads(Path("out/findings.json").read_text())
    assert (found["search"]["ended"], found["faults"]) == ("interrupted", 0)
    assert Path(next(each["tape"] for each in found["objectives"] if each["reached"])).is_file()


@pytest.mark.parametrize(
    ("name", "scene", "code", "kind"),
    [
        ("Level/Coin12", "", "queue_free()", "coin"),
        ("Area2D3", "res://things/HealthPack.tscn", "", "health pack"),
        ("Checkpoint/Area3D", "", "", "checkpoint"),
        ("Door", "", "get_tree().change_scene_to_file(next)", "exit"),
        ("Gem", "", "gems += 1\n\tget_tree().change_scene_to_file(next)", "gem"),
        ("Goal", "", "get_tree().reload_current_scene()", "goal"),
        ("Water", "", "get_tree().reload_current_scene()", None),
        ("Thorns", "", "body.take_damage(1)", None),
        ("Spikes2", "", "", None),
        ("Bat/PlayerDetectionZone", "", "", None),
        ("Pitchfork", "", "# die()", "pitchfork"),
    ],
)
def test_what_the_player_sets_off_is_an_objective_of_a_kind_or_a_hazard(name, scene, code, kind):
    listeners = [["_on_entered", f"func _on_entered(body):\n\t{code}\n\nfunc other():\n\tdie()\n"]]
    thing = {"name": name, "scene": scene, "script": "", "position": [0, 0, 0], "listeners": listeners}
    objectives, hazards = sort_things([thing | {"is_hazard": False, "groups": []}], (), (), ())
    assert ([each.kind for each in objectives], list(hazards)) == (([kind], []) if kind else ([], [name]))
