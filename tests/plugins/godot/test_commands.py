"""Training and evaluating on Godot levels, through the command line."""

import shutil
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import torch
from PIL import Image

import anna
from anna.core.config import Request
from anna.core.registry import Registry
from anna.godot.engines import find_engine
from anna.plugins.godot.pilot.source import LEVELS, PROJECT_FILES
from anna.training.models.model import with_model
from anna.training.models.model_file import read_model
from benchmarks.level_writer import LevelWriter
from tests.conftest import engine_path
from tests.plugins.godot.projects import MOVER, files, remove_engines


@pytest.fixture(autouse=True)
def _lean(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    yield
    assert not [child for child in psutil.Process().children(recursive=True) if "--path" in child.cmdline()]


@pytest.fixture
def project(godot_bin, tmp_path, monkeypatch):
    root = tmp_path / "my gäme"
    root.mkdir()
    (root / "project.godot").write_text(PROJECT_FILES[find_engine(None, godot_bin).major])
    monkeypatch.setenv("GODOT_BIN", godot_bin)
    return root


def test_an_agent_learns_in_godot_and_beats_the_baselines(cli, godot_bin):
    trained = cli(
        "train --from-scratch --scene arena --engine godot --timesteps 80k --json --godot-bin", godot_bin
    ).json
    assert trained["engine"] == "godot"
    assert trained["verification"] is None
    played = cli(
        "eval --episodes 20 --max-steps 150 --json --model", trained["model"], "--godot-bin", godot_bin
    )
    assert played.json["engine"] == "godot"
    assert played.json["success_rate"] >= 0.9
    assert max(baseline["success_rate"] for baseline in played.json["baselines"].values()) <= 0.3


def test_a_model_from_the_twin_is_verified_in_godot_and_the_project_is_left_alone(cli, project):
    level = shutil.copy(LEVELS / "pillars.tscn", project)
    before = files(project)
    trained = cli("train --from-scratch --timesteps 200k --set verify_episodes=40 --json --scene", level)
    twin, real = (trained.json["verification"][side] for side in ("stand_in", "real"))
    assert (trained.json["engine"], twin["engine"], real["engine"]) == ("twin", "twin", "godot")
    assert "Playing in the twin, since" in trained.err
    assert real["success_rate"] >= 0.9
    assert real["mean_return"] == pytest.approx(twin["mean_return"], abs=0.3)
    assert files(project) == before


def test_without_an_engine_the_result_is_unverified_and_render_is_an_animation(cli, monkeypatch):
    remove_engines(monkeypatch)
    trained = cli("train --timesteps 8000 --set verify_episodes=4")
    assert "unverified" in trained.out
    assert 8000 <= read_model(Path("agents/models/anna_ppo.zip")).manifest.timesteps < 8100
    played = cli("eval --model agents/models/anna_ppo.zip --render --episodes 2 --max-steps 30 --json").json
    assert played["engine"] == "twin"
    assert Image.open(played["picture"]).n_frames > 10
    assert "No Godot" in cli("train --engine godot", code=2).err


@pytest.mark.parametrize("godot_bin", ["godot4"], indirect=True)
def test_a_level_baked_once_needs_no_engine_until_it_changes(cli, project, monkeypatch):
    level = Path(shutil.copy(LEVELS / "arena.tscn", project))
    cli("probe --seconds 0.1 --scene", level)
    remove_engines(monkeypatch)
    assert cli("probe --seconds 0.1 --json --scene", level).json["engine"] == "twin"
    level.write_text(level.read_text().replace("22", "23"))
    assert "has to read arena once" in cli("probe --scene", level, code=2).err


def level_with_a_rising_door(project):
    """The door starts under the floor, where the bake finds it, and soon parts the yard."""
    writer = LevelWriter("Level")
    writer.yard(20)
    writer.box("Door", (0, -3, 0), (14, 3, 1))
    level = writer.save(project / "level.tscn")
    (project / "mover.gd").write_text(MOVER)
    header, rest = level.read_text().split("\n", 1)
    script = '[ext_resource path="res://mover.gd" type="Script" id=1]'
    mover = '[node name="Mover" type="Node" parent="."]\nscript = ExtResource( 1 )\n'
    level.write_text("\n".join([header, script, rest, mover]))
    return level


@pytest.mark.parametrize("godot_bin", ["godot3"], indirect=True)
def test_a_model_that_does_worse_in_godot_is_fine_tuned_there(cli, project):
    line = "train --from-scratch --engine twin --timesteps 150k --set verify_episodes=60 --set max_steps=100"
    trained = cli(
        f"{line} --json --set fine_tune_seconds=1", "--scene", level_with_a_rising_door(project)
    ).json
    tuning = trained["verification"]["fine_tuning"]
    assert tuning["before"]["success_rate"] < trained["verification"]["stand_in"]["success_rate"] - 0.05
    assert tuning["timesteps"] > 0


def test_auto_takes_godot_when_a_collider_moves(cli, project):
    level = level_with_a_rising_door(project)
    probed = cli("probe --seconds 0.1 --json --scene", level)
    assert probed.json["engine"] == "godot"
    assert "would not be faithful" in probed.err
    assert "Door" in probed.err
    assert "not faithful" in cli("probe --seconds 0.1 --engine twin --scene", level).err
    assert cli("probe --seconds 0.1 --json --ignore Mov* --scene", level).json["engine"] == "twin"


def test_a_level_with_no_floor_is_bad_input(cli, project):
    said = cli("train --scene", LevelWriter("Void").save(project / "void.tscn"), code=2).err
    assert "has no 3D collision at all" in said


@pytest.mark.parametrize("place", ["godot3", "godot4", "twin"])
def test_the_same_seed_gives_the_same_model(place):
    engine, godot_bin = ("twin", None) if place == "twin" else ("godot", engine_path(place))

    def weights(seed):
        settings = {"engine": engine, "godot_bin": godot_bin, "seed": seed, "verify": False, "cpu_threads": 2}
        trained = anna.train(
            "pillars", timesteps=6000 if engine == "godot" else 60_000, from_scratch=True, **settings
        )
        return torch.cat([tensor.flatten() for tensor in read_model(trained.model).weights.values()])

    first = weights(1)
    assert torch.equal(first, weights(1))
    assert not torch.equal(first, weights(2))


def test_a_model_keeps_its_pilot_and_continuous_algorithms_fit_that_pilot(cli, monkeypatch):
    remove_engines(monkeypatch)
    assert "ppo" in cli("train --algo sac", code=2).err
    cli(
        "train --algo sac --timesteps 110 --cpu-threads 1 --no-verify --action-repeat 6",
        "--set",
        "controls=continuous",
    )
    played = cli(
        "eval --model agents/models/anna_sac.zip --episodes 2 --no-baselines --cpu-threads 1 --json"
    ).json
    assert played["mean_length"] <= 30 * 60 / 6


def test_doctor_names_the_engine_or_the_mend(cli, godot_bin):
    assert godot_bin in cli("doctor --json --godot-bin", godot_bin).out
    assert "nowhere" in cli("doctor --json --godot-bin nowhere", code=None).out


def test_a_model_carries_the_task_but_nothing_about_the_machine(cli, monkeypatch):
    remove_engines(monkeypatch)
    cli("train --timesteps 50 --no-verify --model-out a.zip --set editor_bin=/opt/x --set goal_radius=2")
    file = read_model(Path("a.zip"))
    assert file.manifest.scene_settings == {"godot.task.goal_radius": 2}

    def claiming(key):
        manifest = file.manifest.model_copy(update={"pinned": {key: "/opt/x"}})
        return with_model(Request(Registry()), replace(file, manifest=manifest)).resolve()

    assert claiming("godot.preimport.editor_bin").scene_settings.preimport.editor_bin is None
    with pytest.raises(anna.InputError, match="which no model may"):
        claiming("environment.PATH")


@pytest.mark.parametrize("godot_bin", ["godot3"], indirect=True)
def test_a_model_follows_its_project(cli, project, monkeypatch):
    shutil.copy(LEVELS / "arena.tscn", project)
    monkeypatch.chdir(project)
    assert "--scene res://arena.tscn" in cli("probe --seconds 0.1 --scene arena").err
    cli("train --scene arena.tscn --timesteps 50 --no-verify --model-out a.zip")
    monkeypatch.chdir(project.rename(project.with_name("moved")))
    play = "eval --episodes 1 --max-steps 5 --no-baselines --json --model"
    assert cli(play, "a.zip").json["scene"] == str(Path("arena.tscn").resolve())
    assert "using res://arena.tscn" in cli(play, shutil.move("a.zip", "..")).err


def test_an_accent_in_a_levels_path_and_a_misspelt_ignore(cli, project):
    level = shutil.copy(LEVELS / "arena.tscn", project / "forêt 1.tscn")
    cli("preimport --scene", level)
    probed = cli("probe --seconds 0.1 --ignore Wall2 --ignore Wal --scene", level)
    assert probed.err.count("No node matched") == probed.err.count("--ignore Wal when") == 1


def test_a_level_that_saves_leaves_the_developers_saves_alone(cli, project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    level = level_with_a_rising_door(project)
    (project / "mover.gd").write_text(
        'extends Node\nfunc _ready():\n\tassert(ConfigFile.new().save("user://save") == OK)\n'
    )
    assert "failed" not in cli("probe --seconds 0.1 --scene", level).err
    assert not list((tmp_path / "data").rglob("save"))
