"""Which kind a Godot scene is, and a kind that a plugin from outside adds."""

from pathlib import Path

import pytest

from anna.godot.engines import find_engine
from tests.conftest import engine_path
from tests.plugins.godot.agents.conftest import _quick  # noqa: F401
from tests.plugins.godot.agents.games import PLAIN, Game
from tests.plugins.godot.export.games import run_game
from tests.plugins.godot.godot_rl.games import Game as SyncGame
from tests.plugins.godot.test_names import find_spec, kind_of

QUIZ = """extends Node
func _ready() -> void:
    var peer := StreamPeerTCP.new()
    peer.connect_to_host("127.0.0.1", int(OS.get_environment("QUIZ_PORT")))
    while peer.poll() == OK and peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
        pass
    peer.set_no_delay(true)
    seed(1)
    var question: int = 0
    var received: Array = peer.get_data(1)
    while received[0] == OK:
        var reward: int = int(received[1][0] == question)
        question = randi() % 2
        peer.put_data(PackedByteArray([reward, question]))
        received = peer.get_data(1)
    get_tree().quit()
"""
CONTESTANT = """extends Node
func _ready() -> void:
    var policy = preload("policy.gd").new()
    policy.sample = false
    print("REPORT ", [preload("model.gd").ANSWERS, policy.act([-1.0]), policy.act([1.0])])
    get_tree().quit()
"""
SCENE = """[gd_scene format=3]
[ext_resource type="Script" path="res://{script}" id="1"]
[node name="{name}" type="Node"]
script = ExtResource("1")
"""


@pytest.fixture
def quiz(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNA_PLUGINS", str(Path(__file__).with_name("outside_kind.py")))
    Path("contestant.gd").write_text(CONTESTANT)
    (root := tmp_path / "game").mkdir()
    (root / "project.godot").write_text('config_version=5\n[application]\nrun/main_scene="res://show.tscn"\n')
    (root / "quiz.gd").write_text(QUIZ)
    (root / "quiz.tscn").write_text(SCENE.format(script="quiz.gd", name="Quiz"))
    (root / "show.tscn").write_text(SCENE.format(script="ai/contestant.gd", name="Show"))
    return root


def test_a_plugin_from_outside_adds_a_kind_that_trains_and_exports(cli, quiz):
    godot = engine_path("godot4")
    trained = cli("train --model-out quiz.zip --json --scene", quiz / "quiz.tscn", "--godot-bin", godot).json
    assert (trained["engine"], trained["timesteps"]) == ("godot", 1024)
    exported = cli("export --model quiz.zip --format gdscript --out", quiz / "ai", "--godot-bin", godot)
    assert "attach res://ai/contestant.gd to the contestant" in " ".join(exported.out.split())
    assert run_game(find_engine(None, godot), quiz)[0] == [2, 0, 1]


def test_an_added_kind_leaves_other_scenes_and_the_users_choice_alone(quiz):
    assert find_spec(str(quiz / "quiz.tscn")).options == {"answers": 2}
    assert kind_of(str(quiz / "show.tscn")) == kind_of("arena") == "pilot"
    assert kind_of(str(quiz / "quiz.tscn"), plays="pilot") == "pilot"


@pytest.mark.parametrize(
    ("settings", "with_agent", "with_sync_node"),
    [
        ({}, "agents", "godot-rl"),
        ({"plays": "pilot"}, "pilot", "pilot"),
        ({"plays": "agents"}, "agents", "agents"),
        ({"bridge": "anna"}, "agents", "pilot"),
        ({"bridge": "odisea"}, "odisea", "odisea"),
        ({"bridge": "godot-rl"}, "godot-rl", "godot-rl"),
        ({"character": "hero.tscn"}, "character", "character"),
    ],
)
def test_settings_overrule_what_the_files_suggest(tmp_path, settings, with_agent, with_sync_node):
    assert kind_of(str(Game(tmp_path / "own", "godot4").write(PLAIN).scene), **settings) == with_agent
    assert kind_of(str(SyncGame("godot4").scene), **settings) == with_sync_node
