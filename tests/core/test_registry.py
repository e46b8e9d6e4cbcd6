from pathlib import Path

import pytest

import anna
from anna import RunSettings
from anna.core.discovery.loading import load_object
from anna.core.registry import Registry
from tests.toys import Toys


class Rival:
    @anna.hookimpl
    def anna_scenes(self):
        return [anna.SceneSpec(name="cues", factory="rival:Cues")]


class Finder:
    @anna.hookimpl
    def anna_schemes(self):
        return [anna.SchemeSpec(name="res", factory="a:b")]

    @anna.hookimpl(tryfirst=True)
    def anna_find_scene(self, name):
        return anna.SceneSpec(name=f"found {name}", factory="a:b")


class Misspelt:
    @anna.hookimpl
    def anna_scene(self): ...


class WrongRecords:
    @anna.hookimpl
    def anna_profiles(self):
        return ["laptop"]


def test_a_contested_name_is_an_error_that_names_both_plugins():
    registry = Registry([Toys(), Rival()])
    with pytest.raises(anna.InputError, match="Toys and Rival"):
        registry.find_scene("cues", RunSettings())
    assert registry.find_scene("mirage", RunSettings()).name == "mirage"


def test_broken_plugins_are_reported_and_the_rest_work(monkeypatch):
    Path("exploding.py").write_text("1 / 0")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("ANNA_PLUGINS", "exploding")
    registry = Registry([Misspelt(), WrongRecords(), Toys()])
    assert "ZeroDivisionError" in registry.failures["exploding"]
    assert "anna_scene" in registry.failures["Misspelt"]
    assert "anna.ProfileSpec" in registry.failures["WrongRecords"]
    assert "table" in registry.algorithms


def test_a_plugin_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "ppo")
    assert "ppo" not in Registry().algorithms


def test_a_scheme_passes_on_the_rest_of_the_name():
    spec = Registry([Finder()]).find_scene("res:pkg:Name-v1", RunSettings())
    assert (spec.section, spec.options) == ("res", {"name": "pkg:Name-v1"})


@pytest.mark.parametrize("name", ["res://level.tscn", r"C:\game\level.tscn", "C:/level.tscn", None])
def test_paths_are_not_schemes(name):
    assert Registry([Finder()]).find_scene(name, RunSettings()).name == f"found {name}"


@pytest.mark.parametrize(("name", "nearest"), [("mirag", "mirage"), ("gim:CartPole-v1", "gym")])
def test_a_misspelt_scene_suggests_the_nearest(name, nearest):
    with pytest.raises(anna.InputError, match=f"Did you mean '{nearest}'"):
        Registry([Toys()]).find_scene(name, RunSettings())


@pytest.mark.parametrize(
    ("reference", "message"), [("json", "module:attribute"), ("nowhere:x", "no module"), ("json:x", "no 'x'")]
)
def test_code_that_cannot_be_loaded(reference, message):
    with pytest.raises(anna.InputError, match=message):
        load_object(reference)


def test_every_public_name_exists():
    assert all(getattr(anna, name) for name in anna.__all__)
