"""Training and judging a character from the command line."""

import json
from pathlib import Path

import pytest

from benchmarks.character import drive_by_fields

PLAYER = """
[node name="Somebody" parent="." instance=ExtResource( 1 )]
"""


@pytest.fixture(autouse=True)
def _plain(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")


def test_a_controller_that_reads_input_learns_after_a_warm_up(make, cli, monkeypatch):
    game = make()
    monkeypatch.chdir(game.root)
    monkeypatch.setenv("GODOT_BIN", game.godot_bin)
    train = "train --scene level.tscn --character third_person.tscn --num-envs 2 --timesteps 2k --json"
    trained = cli(train, "--from-scratch", "--set", "warm_up_steps=200k").json
    assert (trained["engine"], trained["timesteps"]) == ("godot", 2000)
    lines = Path(trained["run_dir"], "metrics.jsonl").read_text().splitlines()
    assert {json.loads(line)["phase"] for line in lines} == {"train"}
    more = cli(train, "--timesteps", 100, "--init-model", trained["model"], "--model-out", "more.zip")
    assert "Warming up" not in more.err

    monkeypatch.chdir(game.root.parent)
    judge = "eval --no-baselines --episodes 20 --num-envs 2 --picture paths.png --json --model"
    judged = cli(judge, trained["model"])
    assert "res://third_person.tscn is 1.7" in judged.err  # the model knows its character
    assert judged.json["engine"] == "godot"
    assert judged.json["success_rate"] >= 0.9
    assert Path("paths.png").stat().st_size

    cli("export --format gdscript --out", game.root / "ai", "--model", trained["model"])
    shipped = cli("eval --no-baselines --episodes 4 --num-envs 1 --json --model", game.root / "ai")
    assert shipped.json["success_rate"] >= 0.75  # through the guessed adapter, which ships with it
    assert not list(game.root.glob("*_anna.gd"))


def test_many_bodies_learn_from_nothing_in_a_bundled_level(make, cli, monkeypatch):
    game = make("godot3")
    game.adapt()
    drive_by_fields(game.root)
    monkeypatch.chdir(game.root)
    monkeypatch.setenv("GODOT_BIN", game.godot_bin)
    trained = cli(
        "train --from-scratch --scene arena --character third_person --engine godot --timesteps 30k --json"
    )
    assert "Warming up" not in trained.err
    assert "a batch of 64" in trained.err
    assert (
        cli("eval --no-baselines --episodes 40 --json --model", trained.json["model"]).json["success_rate"]
        >= 0.8
    )


def test_the_levels_own_copy_goes_and_given_settings_stand(make, cli, monkeypatch):
    game = make("godot3")
    game.adapt()
    drive_by_fields(game.root)
    game.edit("third_person.tscn", 'type="Camera"', 'type="Spatial"')  # nothing says that it is a player
    game.edit(
        "level.tscn",
        "format=2]\n",
        'format=2]\n[ext_resource path="res://third_person.tscn" type="PackedScene" id=1]\n',
    )
    game.append("level.tscn", PLAYER)
    monkeypatch.chdir(game.root)
    monkeypatch.setenv("GODOT_BIN", game.godot_bin)
    train = "train --scene level.tscn --character third_person.tscn --engine godot --timesteps 100 --json"
    trained = cli(train, "--set", "jump_height=3")
    said = " ".join(trained.err.split())
    assert "Removed from the level: Somebody." in said
    assert "The character's jump_height is not 3." in said
    pinned = json.loads(Path(trained.json["model"]).with_suffix(".meta.json").read_text())["pinned"]
    assert pinned["character"] == "res://third_person.tscn"
    assert (pinned["godot.pilot.jump_height"], pinned["godot.pilot.sprint_speed"]) == (3, 7)
