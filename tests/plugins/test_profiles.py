import os
from pathlib import Path

import pytest
import torch

from anna.plugins.profiles import VARIABLES
from tests.platforms import needs_symlinks
from tests.toys import Cues


@pytest.fixture(autouse=True)
def _no_launcher_variables(monkeypatch):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("anna.training.runs.unattended._PROBE_SECONDS", 0.01)


def test_cuda_is_planned_on_a_machine_without_one(cli, monkeypatch):
    monkeypatch.setattr("anna.training.courses.plan.accelerators", list)
    plan = cli("curriculum --profile cuda --set net_arch=8 --dry-run --json").json
    assert [(stage["scene"], stage["timesteps"], stage["num_envs"]) for stage in plan["stages"]] == [
        ("arena", 150_000, 8),
        ("pillars", 650_000, 8),
        ("terrace", 700_000, 2),
    ]
    assert (plan["device"], plan["device_available"]) == ("cuda", False)
    assert plan["settings"]["ppo.batch_size"] == {"value": 8192, "source": "profile cuda"}
    assert not any("PHYSICS_FPS" in key for key in plan["settings"])
    assert not list(Path().iterdir())


@pytest.mark.parametrize("profile", ["cuda", "vast", "overnight"])
def test_each_launcher_variable_sets_its_setting_and_is_named_as_the_source(cli, monkeypatch, profile):
    keys = {name: key for name, key in VARIABLES.items() if isinstance(key, str)}
    texts = {"GAMMA": "0.5", "GAE_LAMBDA": "0.5", "RESUME_MODE": "never"}
    for name in keys:
        monkeypatch.setenv(name, texts.get(name, "3"))
    settings = cli("config --json --profile", profile).json["settings"]
    assert {name: settings[key]["source"] for name, key in keys.items()} == {name: name for name in keys}
    assert cli("config --json --num-envs 5 --profile", profile).json["settings"]["num_envs"]["value"] == 5
    assert cli("config --json").json["settings"]["num_envs"]["value"] is None


def test_a_profile_yields_its_stages_and_suits_any_algorithm(toy_cli, monkeypatch):
    monkeypatch.setenv("BATCH_SIZE", "64")
    monkeypatch.setenv("STAGE1_STEPS", "1k")
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "godot ppo")
    Path("anna.toml").write_text('stages = ["cues:80"]')
    plan = toy_cli("curriculum --profile vast --dry-run --json").json
    assert (plan["algo"], plan["timesteps"]) == ("table", 1000)


@needs_symlinks
def test_overnight_checks_the_speed_and_links_its_folder(toy_cli, monkeypatch):
    line = "curriculum --profile overnight --stage cues:80 --json"
    monkeypatch.setenv("FPS_MIN", "1e15")
    assert "with no learner" in toy_cli(line, code=3).err
    assert Path("agents/runs/overnight/latest/fps_probe.json").exists()
    monkeypatch.setenv("SKIP_FPS_PROBE", "1")
    result = toy_cli(line).json
    run_dir = Path(result["run_dir"])
    assert Path("agents/runs/overnight/latest").resolve() == run_dir
    assert Path(result["model"]).name == f"anna_overnight_{run_dir.name}.zip"
    again = toy_cli("curriculum --resume --run-dir agents/runs/overnight/latest --json").json
    assert (again["model"], again["resumed_from"]) == (result["model"], 80)


def test_auto_resumes_only_a_like_run_that_is_unfinished(toy_cli, monkeypatch):
    line = "train --scene cues --set resume=auto --json"
    toy_cli(f"{line} --set fault=SIGTERM --set fault_at=80", code=130)
    assert toy_cli(f"{line} --model-out other.zip").json["resumed_from"] == 0
    assert [toy_cli(line).json["resumed_from"] for _ in range(2)] == [88, 0]


def test_games_get_the_environment_as_defaults_stage_by_stage(toy_cli, monkeypatch):
    seen = []
    monkeypatch.setattr(Cues, "start", lambda self: seen.append((os.getenv("GAME_A"), os.getenv("GAME_B"))))
    monkeypatch.setenv("GAME_B", "the user's")
    Path("anna.toml").write_text("""
        environment = {GAME_A = true, GAME_B = 2}
        stages = [{scene = "cues"}, {scene = "cues", environment.GAME_A = 2.5}]""")
    toy_cli("curriculum --timesteps 8 --eval-episodes 1")
    assert seen[:2] == [("1", "the user's"), ("2.5", "the user's")]
    assert "GAME_A" not in os.environ


def test_the_machine_settings_take_effect(toy_cli, monkeypatch):
    priorities = []
    monkeypatch.setattr("anna.training.runs.unattended.lower_priority", priorities.append)
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", False)
    monkeypatch.setenv("ANNA_CUDNN_BENCHMARK", "1")
    toy_cli("train --scene cues --profile laptop")
    assert (priorities, torch.backends.cudnn.benchmark) == ([10], True)
