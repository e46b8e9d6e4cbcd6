"""What is read from a project's files before any game starts."""

from pathlib import Path

import pytest

from anna.core.registry import Registry
from anna.godot.project import find_project
from anna.plugins.godot.godot_rl.sync_node import find_sync_node
from anna.training.api import make_request
from tests.plugins.godot.godot_rl.games import Game


def sync_of(game, scene="game.tscn"):
    return find_sync_node(find_project(game.root), game.root / scene)


def test_the_projects_action_repeat_stands_unless_one_is_set():
    def repeat(game, **settings):
        return make_request(Registry(), {"scene": game.scene, **settings}).resolve().run.action_repeat

    assert repeat(Game("godot4")) == 8
    assert repeat(Game("godot4", sync="action_repeat = 3")) == 3
    assert repeat(Game("godot4", sync="action_repeat = 3"), action_repeat=5) == 5
    assert repeat(Game("godot3", sync="action_repeat = 3")) == 8  # as its sync node plays


def test_it_is_found_through_instances_overrides_and_classes():
    game = Game("godot4", agents=["reset_after = 200"], sync="action_repeat = 3")
    addon = game.root / "addons/godot_rl_agents/sync.gd"
    addon.write_text(f"class_name Sync\n{addon.read_text()}")
    (game.root / "mine.gd").write_text("extends Sync\n")
    (game.root / "outer.tscn").write_text(
        '[gd_scene format=3]\n[ext_resource type="PackedScene" path="res://game.tscn" id="1_a"]\n'
        '[ext_resource type="Script" path="res://mine.gd" id="2_b"]\n'
        '[ext_resource type="PackedScene" path="res://outer.tscn" id="3_c"]\n'
        '[node name="Outer" type="Node"]\n'
        '[node name="My level" parent="." instance=ExtResource("1_a")]\n'
        '[node name="Itself" parent="." instance=ExtResource("3_c")]\n'
        '[node name="Sync" parent="My level" index="1"]\nscript = ExtResource("2_b")\naction_repeat = 6\n'
    )
    sync = sync_of(game, "outer.tscn")
    assert (sync.path, sync.action_repeat, sync.reset_after) == ("My level/Sync", 6, 200)


def test_a_controllers_limit_counts_only_while_its_tick_uses_it():
    assert sync_of(Game("godot4")).reset_after == 1000
    assert sync_of(Game("godot4", "func _init():\n\treset_after = 5_000\n")).reset_after == 5000
    assert sync_of(Game("godot4", "func _physics_process(_delta):\n\tpass\n")).reset_after is None


@pytest.mark.parametrize(("mode", "name"), [(0, "Human"), (2, "Onnx Inference")])
def test_a_sync_node_that_would_not_connect_is_refused(cli, mode, name):
    game = Game("godot4", sync=f"control_mode = {mode}")
    assert f"control mode {name}" in " ".join(cli("train", *game.flags, code=2).err.split())
    assert sync_of(Game("godot4", agents=["control_mode = 2"], sync="control_mode = 0")).mode == "Training"


def test_what_cannot_speak_the_protocol_is_refused(cli):
    assert "needs a game with a sync node" in cli("train --bridge godot-rl --scene arena", code=2).err
    assert "--no-launch" in cli("train --bridge godot-rl", code=2).err
    assert "--bridge anna" in cli("train --engine twin", *Game("godot4").flags, code=2).err
    assert not Path("agents/models").exists()
