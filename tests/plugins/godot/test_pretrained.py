"""The pretrained pilot: playing and exporting it, and training from it."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import anna
from anna.plugins.godot import pilot
from anna.plugins.godot.export.folder import read_records
from anna.plugins.godot.pilot import pack
from anna.plugins.godot.pilot.source import LEVELS, PROJECT_FILES
from anna.sweeps.plan import SweepOptions, plan_sweep
from anna.training.api import request_for
from anna.training.courses.plan import make_plan
from anna.training.models.model_file import read_model
from tests.conftest import engine_path
from tests.godot.levels import Sketch
from tests.godot.players import WALKER, add_player

WITHOUT_TORCH = """
import sys
from anna.cli import main
for line in sys.argv[1:]:
    assert main(line.split()) == 0, line
    assert not {"torch", "stable_baselines3"} & sys.modules.keys(), line
"""


@pytest.fixture(autouse=True)
def _lean(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")


@pytest.fixture
def own_level(tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game/project.godot").write_text(PROJECT_FILES[4])
    return shutil.copy(LEVELS / "arena.tscn", tmp_path / "game")


def settings(cli, line):
    return {key: each["value"] for key, each in cli(f"config --json {line}").json["settings"].items()}


def test_eval_export_and_playtest_import_no_torch():
    lines = [
        "eval --episodes 2 --max-steps 5",
        "export --format gdscript --layout godot4 --out ai",
        "export --format onnx",
        "playtest --episodes 8 --no-verify --set episode_seconds=2",
    ]
    command = [
        sys.executable,
        "-c",
        WITHOUT_TORCH,
        *(f"{line} --model pretrained --engine twin" for line in lines),
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_it_plays_the_default_scene_and_writes_nothing_into_the_package(cli):
    before = set(pilot.PRETRAINED.file.parent.iterdir())
    played = cli("eval --model pretrained --engine twin --episodes 10 --no-baselines --render --json").json
    assert (played["model"], played["scene"], played["sample_actions"]) == ("pretrained", "arena", True)
    assert played["success_rate"] >= 0.9
    assert Path(played["picture"]) == Path("agents/models/pretrained.gif").absolute()
    assert set(pilot.PRETRAINED.file.parent.iterdir()) == before


def test_an_export_takes_the_levels_own_player_and_tick_rate(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GODOT_BIN", engine_path("godot4"))
    sketch = Sketch(tmp_path / "game", engine_path("godot4"))
    add_player(sketch, WALKER)
    sketch.save()
    with (tmp_path / "game/project.godot").open("a") as file:
        file.write("\n[physics]\n\ncommon/physics_ticks_per_second=50\n")
    level, out = tmp_path / "game/level.tscn", tmp_path / "game/ai"
    said = cli("export --model pretrained --format gdscript --scene", level, "--out", out).err
    manifest = read_records(out)[4][1]
    assert (manifest["scene"], manifest["tick_rate"], manifest["action_repeat"]) == (str(level), 50, 3)
    assert manifest["about"]["pilot"]["sprint_speed"] == manifest["pinned"]["godot.pilot.sprint_speed"] == 5
    played = cli("eval --no-baselines --episodes 2 --max-steps 10 --json --model", out)
    assert played.json["engine"] == "godot"
    assert "ticks a second" not in said + played.err
    assert "has changed" not in played.err


@pytest.mark.parametrize("line", ["eval --model", "export --format onnx --model", "train --init-model"])
def test_it_is_refused_on_a_scene_that_is_no_level(cli, line):
    assert "It only walks Godot levels" in cli(f"{line} pretrained --scene gym:CartPole-v1", code=2).err


def test_a_file_of_that_name_wins(cli):
    cli("train --scene gym:CartPole-v1 --timesteps 16 --model-out pretrained")
    played = cli("eval --model pretrained --episodes 1 --no-baselines --json")
    assert played.json["scene"] == "gym:CartPole-v1"
    assert "not the installed model" in played.err


def test_training_starts_from_it_and_needs_no_step_where_it_already_succeeds(cli):
    trained = cli("train --no-verify --json --set until_plateau=true --set until_success=0.9")
    assert "Starting from the pretrained model" in trained.err
    assert (trained.json["started_from"], trained.json["stopped_early"]) == ("pretrained", True)
    assert trained.json["timesteps"] == 0
    Path(trained.json["model"]).unlink()
    assert read_model(Path(cli("train --resume --json").json["model"])).manifest.scene == "arena"
    assert Path(cli("report --no-play --json").json["report"]).exists()


def test_steps_that_the_user_gives_are_all_taken_also_on_resuming(cli):
    first = cli("curriculum --stage arena:900 --no-verify --eval-episodes 1 --engine twin --json").json
    more = cli("curriculum --resume --timesteps-stage1 1800 --json").json
    assert (first["timesteps"], more["timesteps"], more["stopped_early"]) == (900, 1800, False)
    assert more["started_from"] == "pretrained"
    kept = read_model(Path(more["model"])).manifest.algo_settings
    assert kept["learning_rate"] == pilot.FINE_TUNING["ppo.learning_rate"]


def test_each_start_has_its_own_recommendations(cli, own_level):
    for scene in ("maze", own_level):
        assert settings(cli, f"--scene {scene}").items() >= pilot.FINE_TUNING.items()
        assert not settings(cli, f"--scene {scene} --timesteps 1M")["until_plateau"]
    assert settings(cli, f"--scene {own_level} --from-scratch").items() >= pilot.RECOMMENDED.items()
    assert settings(cli, "--scene maze --from-scratch")["timesteps"] == 3_000_000
    assert settings(cli, "--scene arena")["timesteps"] == 200_000


def test_a_model_of_ones_own_is_trained_on_as_the_pretrained_one_is(cli):
    line = "train --timesteps 64 --no-verify --engine twin --from-scratch --model-out"
    cli(f"{line} new.zip")
    cli(f"{line} old.zip --set layout=navigation")
    new = cli("train --dry-run --json --scene maze --init-model new.zip --from-scratch")
    assert new.json["timesteps"] == pilot.FINE_TUNING["timesteps"]
    assert "not from scratch" in " ".join(new.err.split())
    assert cli("train --dry-run --json --scene maze --init-model old.zip").json["timesteps"] == 3_000_000


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ("--algo dqn", "is for ppo"),
        ("--set net_arch=7,5", "has another ppo.net_arch"),
        ("--set activation=gelu", "has another ppo.activation"),
        ("--set layout=navigation", "does not fit: its observations"),
        ("--set controls=continuous", "does not fit: its actions"),
    ],
)
def test_settings_that_rule_it_out_train_from_scratch_and_say_so(cli, flags, why):
    planned = cli(f"train --dry-run --json {flags}")
    assert f"Training from scratch, since the pretrained model {why}" in " ".join(planned.err.split())
    assert (planned.json["started_from"], planned.json["timesteps"]) == (None, 200_000)


def test_its_name_works_in_an_anna_toml_above(cli, monkeypatch):
    Path("anna.toml").write_text('init_model = "pretrained"\nfrom_scratch = true\n')
    Path("below").mkdir()
    monkeypatch.chdir("below")
    assert cli("train --dry-run --json").json["started_from"] == "pretrained"


def test_harness_treats_a_level_of_ones_own_as_a_bundled_one(own_level):
    def entries(scene):
        stage = make_plan(request_for({"scene": scene, "timesteps": "1M"}), "harness").stages[0]
        return {key: each.value for key, each in stage.entries.items() if "scene" not in key}

    own = entries(own_level)
    assert own == entries("maze")
    assert (own["godot.task.aim_penalty"], own["until_plateau"], own["ppo.kept_share"]) == (1.5, False, 1)


def test_harness_plans_for_an_algorithm_that_its_recommendations_do_not_name():
    stage = make_plan(request_for({"scene": "maze", "algo": "dqn"}), "harness").stages[0]
    assert stage.entries["godot.task.aim_penalty"].value == 1.5
    assert "ppo.kept_share" not in stage.entries


def test_harness_starts_from_nothing_unless_told_otherwise():
    def start(**settings):
        return make_plan(request_for({"scene": "maze", **settings}), "harness").position.started_from

    assert (start(), start(from_scratch=False), start(init_model="pretrained")) == (None, *["pretrained"] * 2)


def test_a_playtest_goes_on_when_one_group_of_pilots_has_finished(cli):
    line = "playtest --model pretrained --scene arena --engine twin --no-verify --episodes 513 --json"
    assert cli(f"{line} --cpu-threads 2 --set twin_agents=512").json["faults"] == 0


@pytest.mark.parametrize(
    ("space", "scratch"), [({"gamma": "0.9,0.99"}, False), ({"activation": "relu,tanh"}, True)]
)
def test_all_trials_of_a_sweep_have_the_same_start(space, scratch):
    shared = plan_sweep(request_for({"scene": "arena"}), SweepOptions(space=space)).record.job.settings
    assert (shared["from_scratch"], shared["until_plateau"]) == (scratch, False)


def test_any_ppo_pilot_packs_without_its_level_and_trains_on(cli, monkeypatch, tmp_path):
    line = "train --timesteps 64 --no-verify --engine twin --model-out"
    cli(f"{line} a.zip --set net_arch.pi=[8,6] --set net_arch.vf=[5] --set activation=elu --set gravity=15")
    assert pack.main(["a.zip", "a.npz"]) is None
    monkeypatch.setattr("anna.plugins.godot.PRETRAINED", replace(pilot.PRETRAINED, file=tmp_path / "a.npz"))
    packed, whole = (anna.load(name, sample_actions=False) for name in ("pretrained", "a.zip"))
    obs = np.random.default_rng(0).uniform(-1, 1, (50, *whole.observation_space.shape)).astype(np.float32)
    assert (packed.predict(obs) == whole.predict(obs)).all()
    assert (packed.manifest.scene, packed.manifest.pinned, packed.manifest.tick_rate) == (None, {}, None)
    assert packed.manifest.about.keys() == {"task", "layout"}
    assert packed.manifest.algo_settings.keys() == {"net_arch", "activation", "gamma"}

    assert cli(f"{line} b.zip --json --set learning_rate=1e-9").json["started_from"] == "pretrained"
    first, second = (read_model(Path(name)).weights for name in ("a.zip", "b.zip"))
    assert all(np.allclose(first[name], second[name], atol=1e-6) for name in first)

    Path("a.npz").write_bytes(b"cut short")
    assert "cannot be read" in cli("eval --model pretrained", code=2).err
    assert "no model file" in pack.main(["none.zip"])
