"""Top-level settings, flags and harness targets that a plugin from outside adds."""

import pickle
from pathlib import Path

import pytest

import anna
from anna.core.registry import Registry

PLUGIN = """
import anna

class Weather(anna.Settings):
    wind: int = 0
    rain: bool = False

@anna.hookimpl
def anna_settings():
    flags = {"wind": "KNOTS"}
    return [anna.SettingsSpec(name="weather", settings="Weather", flags=flags, per_stage=["wind"])]

@anna.hookimpl
def anna_targets():
    return [anna.TargetSpec(name="mean_length", kind="max", bound=9, flag="--longest")]
"""


@pytest.fixture
def weather():
    Path("weather.py").write_text(PLUGIN)
    Path("anna.toml").write_text('plugins = ["weather.py"]')


def test_a_plugin_adds_a_setting_with_a_flag_and_a_variable(cli, weather, monkeypatch):
    monkeypatch.setenv("ANNA_RAIN", "true")
    settings = cli("config --wind 7 --json").json["settings"]
    assert (settings["wind"]["value"], settings["wind"]["source"]) == (7, "flag")
    assert settings["rain"]["value"] is True
    assert "Bad setting wind" in cli("config --wind strong", code=2).err


def test_the_setting_is_gone_with_its_plugin(cli, weather):
    cli("config --wind 7")
    Path("anna.toml").unlink()
    assert "Unknown setting 'wind'" in cli("config --set wind=7", code=2).err


def test_a_stage_sets_only_what_the_plugin_allows(cli, weather):
    line = "curriculum --stage gym:CartPole-v1:8 --dry-run --json --set"
    assert cli(f"{line} stages.1.wind=3").json["stages"][0]["settings"] == {"wind": 3}
    assert "same for the whole run" in cli(f"{line} stages.1.rain=true", code=2).err


def test_a_plugin_adds_a_harness_target_with_a_flag(cli, weather):
    plan = cli("harness --stage gym:CartPole-v1:8 --longest 5 --dry-run --json").json
    assert plan["settings"]["harness.max.mean_length"]["value"] == 5


def test_extended_settings_reach_another_process(weather):
    run = Registry().run_settings(wind=3, godot_bin="mine", seed=2)
    assert isinstance(run, anna.RunSettings)
    assert pickle.loads(pickle.dumps(run)) == run


def test_a_plugin_cannot_take_over_a_setting(cli, weather):
    Path("weather.py").write_text(PLUGIN.replace("rain", "seed"))
    assert "The setting seed exists already" in cli("config").err


def test_other_scenes_need_no_godot_plugin(cli, monkeypatch):
    """A type checker sees Godot's settings on every run, so it misses generic code that reads them."""
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "godot tensorboard")
    assert "godot_bin" not in Registry().run_settings.model_fields
    cli("harness --stage gym:CartPole-v1:64 --rounds 1 --eval-episodes 2 --set n_steps=16 --num-envs 4")
    cli("eval --model agents/models/anna_auto_best.zip --episodes 2")
    cli("sweep --scene gym:CartPole-v1 --seeds 2 --dry-run")
