"""A model and an export say when their level has changed, and only then."""

import shutil
from pathlib import Path

import pytest

from anna.plugins.godot.pilot.source import PROJECT_FILES
from benchmarks.level_writer import LevelWriter
from tests.conftest import engine_path

CHANGED = "The level res://level.tscn has changed since the model was made for it."
EVAL = "eval --engine twin --episodes 2 --max-steps 5 --no-baselines --model model.zip"
EXPORT = "export --format gdscript --engine twin --model model.zip --set max_steps=5 --out"
LEVEL = """[gd_scene load_steps=2 format=2]
[ext_resource path="res://yard.tscn" type="PackedScene" id=1]
[node name="Level" type="Spatial"]
[node name="Yard" parent="." instance=ExtResource( 1 )]
"""


def write_yard(*, parted):
    """The scene that the level instances."""
    writer = LevelWriter("Yard")
    writer.yard(14)
    if parted:
        writer.wall((-7, 0), (4, 0))
    writer.save(Path("yard.tscn"))


@pytest.fixture
def trained(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("GODOT_BIN", engine_path("godot3"))
    Path("project.godot").write_text(PROJECT_FILES[3])
    Path("level.tscn").write_text(LEVEL)
    write_yard(parted=False)
    cli("train --scene level.tscn --timesteps 100 --no-verify --model-out model.zip")


@pytest.mark.usefixtures("trained")
def test_every_command_notices_a_change_to_an_instanced_scene(cli):
    assert "changed" not in cli(f"{EXPORT} ai").err
    write_yard(parted=True)
    assert "may have changed" in cli("report --no-play").err  # nothing has baked it yet
    assert cli(EVAL).err.count(CHANGED) == 1
    assert CHANGED in cli("eval --episodes 1 --max-steps 2 --no-baselines --model ai").err
    assert CHANGED in cli("train --resume").err
    assert CHANGED in Path(cli("report --no-play --json").json["report"]).read_text()

    assert "has the new map" in " ".join(cli(f"{EXPORT} ai").err.split())
    assert "changed" not in cli("eval --episodes 1 --max-steps 2 --no-baselines --model ai").err

    said = cli("train --resume --timesteps 200 --verify --set verify_episodes=2 --set max_steps=5").err
    assert (said.count(CHANGED), "again" in said) == (1, False)
    assert "changed" not in cli(EVAL).err


@pytest.mark.usefixtures("trained")
def test_a_model_that_sees_coordinates_has_to_train_again_and_exporting_does_not_help(cli):
    cli("train --scene level.tscn --timesteps 100 --no-verify --model-out model.zip --set layout=navigation")
    write_yard(parted=True)
    assert "train again" in cli(f"{EXPORT} ai").err
    assert "train again" in cli("eval --episodes 1 --max-steps 2 --no-baselines --model ai").err


@pytest.mark.usefixtures("trained")
def test_there_is_no_alarm_for_the_same_geometry_or_another_scene(cli):
    Path("level.tscn").write_text(f'{LEVEL}[node name="Lamp" type="OmniLight" parent="."]\n')
    assert "changed" not in cli(f"{EVAL} --target Lamp").err
    write_yard(parted=True)
    shutil.copy("level.tscn", "other.tscn")
    for scene in ("other.tscn", "arena"):
        assert "changed" not in cli(f"{EVAL} --scene {scene}").err
