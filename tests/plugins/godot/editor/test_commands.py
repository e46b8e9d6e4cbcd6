"""The commands behind the dock, with no editor."""

import json
import shutil
from pathlib import Path

import pytest

from anna import InputError
from anna.plugins.godot.init.project_file import with_plugin
from anna.plugins.godot.playtest.gate.baseline import Baseline
from tests.conftest import engine_path
from tests.godot.levels import make_project
from tests.plugins.godot.agents.test_init import EXAMPLES, contents
from tests.samples.test_samples import SAMPLES

LEVEL = '[gd_scene format=3]\n[node name="Level" type="Node2D"]\n'
PLAYTEST = Path("agents/playtests/level")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a=1", 'a=1\n\n[editor_plugins]\n\nenabled=PackedStringArray("p")\n'),
        ("[editor_plugins]\r\n\r\nenabled=PackedStringArray()\r\n", None),
        (
            '[editor_plugins]\nenabled=PackedStringArray("q)")\n',
            '[editor_plugins]\nenabled=PackedStringArray("p", "q)")\n',
        ),
        (
            "[editor_plugins]\n[b]\nenabled=1\n",
            '[editor_plugins]\nenabled=PackedStringArray("p")\n[b]\nenabled=1\n',
        ),
    ],
)
def test_enabling_the_plugin_changes_nothing_else(before, after):
    edited = with_plugin(before.encode(), "p")
    assert edited.decode() == (after or before.replace("()", '("p")'))
    assert with_plugin(edited, "p") == edited


def test_a_list_of_plugins_that_cannot_be_read_is_left_alone():
    with pytest.raises(InputError, match="cannot read the list"):
        with_plugin(b"[editor_plugins]\nenabled=7\n", "p")


def test_init_adds_only_the_dock_and_keeps_edits(cli):
    make_project(Path.cwd())
    files = cli("init --editor --json").json["files"]
    assert {name.rpartition("/")[0] for name in files} == {"res://addons/anna_editor", "res:/"}
    assert "autoload" not in Path("project.godot").read_text() and not Path("anna.toml").exists()
    Path("addons/anna_editor/layers.gd").write_text("# mine")
    assert "layers.gd was edited" in cli("init --editor").err
    assert Path("addons/anna_editor/layers.gd").read_text() == "# mine"


def test_an_old_godot_is_told_so(cli):
    make_project(Path.cwd(), "config_version=4\n")
    before = contents()
    assert "needs Godot 4.4" in cli("init --editor", code=2).err and contents() == before
    make_project(Path.cwd(), 'config_version=5\n[application]\nconfig/features=PackedStringArray("4.2")\n')
    assert "Godot 4.2 saved" in cli("init --editor").err


def offered(cli, scene, *more):
    actions = cli("dock --json --scene", scene, *more).json["actions"]
    return {name: action["arguments"] for name, action in actions.items() if action["arguments"]}


def test_the_editor_is_the_engine_if_it_is_godot(cli):
    make_project(Path.cwd(), files={"level.tscn": LEVEL})
    actions = offered(cli, "level.tscn", "--editor", engine_path("godot4"))
    assert set(actions) == {"inspect", "playtest", "train", "watch", "export", "navigator"}
    assert all(engine_path("godot4") in arguments for arguments in actions.values())
    assert "--godot-bin" not in offered(cli, "level.tscn", "--editor", shutil.which("true"))["train"]


def test_levels_of_one_name_keep_their_files_apart(cli):
    make_project(Path.cwd(), files={"a/level.tscn": LEVEL, "b/level.tscn": LEVEL})
    first, second = (offered(cli, f"{folder}/level.tscn") for folder in "ab")
    assert all(first[name][-1] != second[name][-1] for name in ("playtest", "train", "export"))


def test_a_scene_with_agents_is_recorded_and_not_playtested(cli):
    shutil.copytree(
        EXAMPLES / "racer", ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "agents")
    )
    cli("init")
    actions = offered(cli, "racer.tscn")
    assert set(actions) == {"inspect", "train", "record"} and "--demos" not in actions["train"]
    recording = Path(actions["record"][-1])
    recording.parent.mkdir(parents=True)
    recording.touch()
    assert str(recording) in offered(cli, "racer.tscn")["train"]
    found = cli("inspect --json --godot-bin", engine_path("godot4")).json
    assert found["kind"] == "agents" and "steer" in found["facts"]["Actions"]


@pytest.fixture
def playtested():
    """A project whose playtest found Coin3 out of reach."""
    make_project(Path.cwd(), files={"level.tscn": LEVEL})
    PLAYTEST.mkdir(parents=True)
    shutil.copy(SAMPLES / "overlay.json", PLAYTEST)
    shutil.copy(SAMPLES / "playtest-baseline.toml", PLAYTEST / "proposed-baseline.toml")


def test_accepting_twice_adds_one_finding_and_the_tapes(cli, playtested):
    assert cli("dock --json --scene level.tscn").json["playtest"]["items"][0]["accept"]
    for _ in range(2):
        assert "no path to goal: Coin3" in cli("accept", PLAYTEST, 1, 1).out
    record = Baseline.load(Path("playtest-baseline.toml")).levels["res://level.tscn"]
    assert [each.name for each in record.accepted] == ["Coin3"] and record.tapes
    first = cli("dock --json --scene level.tscn").json["playtest"]["items"][0]
    assert first["accepted"] and not first["accept"]


def test_a_playtest_of_a_level_that_has_changed_is_stale(cli, playtested):
    assert cli("dock --json --scene level.tscn").json["playtest"]["is_stale"]


def test_bad_input_leaves_the_baseline_alone(cli, playtested):
    assert "numbered from 1 to 1" in cli("accept", PLAYTEST, 1, 2, code=2).err
    assert "holds no playtest" in cli("accept . 1", code=2).err
    assert not Path("playtest-baseline.toml").exists()
    Path("playtest-baseline.toml").write_text("<<<<<<< mine\n")
    assert "merge conflict" in cli("accept", PLAYTEST, 1, code=2).err
    assert "merge conflict" in cli("dock --scene level.tscn").err


@pytest.mark.parametrize(
    ("change", "words"),
    [({"version": 2}, "newer anna"), ({"items": 3}, "damaged"), ({"version": "x"}, "damaged")],
)
def test_an_overlay_that_cannot_be_read_is_named(cli, playtested, change, words):
    path = PLAYTEST / "overlay.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert words in cli("accept", PLAYTEST, 1, code=2).err
    outcome = cli("dock --json --scene level.tscn")
    assert words in outcome.err and outcome.json["playtest"] is None
