import logging
from pathlib import Path

import pytest

from anna import RunSettings
from anna.core.errors import InputError
from anna.core.registry import Registry
from anna.plugins.godot import kinds


def find_spec(name, **settings):
    return Registry().find_scene(name, RunSettings(**settings))


def kind_of(name, **settings):
    factory = find_spec(name, **settings).factory
    return next(kind.name for kind in kinds.KINDS if kind.factory == factory)


@pytest.fixture
def odisea(tmp_path):
    (tmp_path / "project.godot").write_text("config_version=4\n")
    (tmp_path / "core_v2/tests").mkdir(parents=True)
    for end in ("_BaseTerrace", "_3_Door", "_2", "", "_RingHubRing"):
        (tmp_path / f"core_v2/tests/TestScene_RL{end}.tscn").write_text('[node name="AnnaBridge" parent="."]')
    (tmp_path / "hangar.tscn").touch()
    return tmp_path


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project.godot").write_text(
        'config_version=5\n[application]\nrun/main_scene="res://main.tscn"\n'
    )
    for name in ("main.tscn", "levels/cave é.tscn", "a/twin.tscn", "b/twin.tscn"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("TestScene_RL", "arena"),
        ("TestScene_RL_2.tscn", "pillars"),
        ("core_v2/tests/TestScene_RL_3.tscn", "maze"),
        ("res://core_v2/tests/TestScene_RL_BaseTerrace", "terrace"),
    ],
)
def test_odiseas_names_are_bundled_levels_outside_a_project(name, level, caplog):
    with caplog.at_level(logging.INFO, "anna"):
        assert find_spec(name).name == level
    assert len(caplog.messages) == 1


def test_odiseas_names_are_not_bundled_levels_in_a_project(project):
    with pytest.raises(InputError, match="no scene at"):
        find_spec("TestScene_RL_2.tscn")


def test_the_default_outside_a_project_is_the_arena():
    assert find_spec(None).name == "arena"


def test_the_default_in_a_project_is_its_rl_scene_or_else_its_main_scene(project):
    assert Path(find_spec(None).name) == project / "main.tscn"
    (project / "a/TestScene_RL.tscn").touch()
    assert Path(find_spec(None).name) == project / "a/TestScene_RL.tscn"


@pytest.mark.parametrize(
    "name", ["levels/cave é.tscn", "res://levels/cave é.tscn", "levels/cave é", "cave é"]
)
def test_a_level_has_many_spellings(project, name, monkeypatch):
    monkeypatch.chdir(project / "a")
    assert Path(find_spec(name).name) == project / "levels/cave é.tscn"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mian.tscn", "Did you mean .*main.tscn"),
        ("twin", "res://a/twin.tscn, res://b"),
        (r"C:\x\y.tscn", "no scene"),
    ],
)
def test_wrong_names_say_how_to_mend_them(project, name, message):
    with pytest.raises(InputError, match=message):
        find_spec(name)


def test_a_scene_needs_a_project():
    Path("lone.tscn").touch()
    with pytest.raises(InputError, match="not in a Godot project"):
        find_spec("lone.tscn")
    with pytest.raises(InputError, match="needs a Godot project"):
        find_spec("res://lone.tscn")


@pytest.mark.parametrize("name", [None, "TestScene_RL_2", "hangar"])
def test_odisea_is_detected_for_any_level_of_its_project(odisea, name):
    spec = find_spec(name)
    assert kind_of(name) == "odisea"
    assert (spec.recommends["action_repeat"], spec.recommends["timesteps"]) == (1, 200_000)
    assert not spec.recommends["sample_actions"]
    assert find_spec(name, bridge="anna").recommends["action_repeat"] == 4


def test_a_scene_name_alone_does_not_make_a_project_odisea(project):
    (project / "a/TestScene_RL.tscn").touch()
    assert kind_of(None) == "pilot"
    assert kind_of(None, bridge="odisea") == "odisea"


def test_a_running_game_of_odisea_needs_no_project():
    assert find_spec(None, bridge="odisea", launch=False).name == "TestScene_RL"
    assert kind_of("res://core_v2/tests/TestScene_RL_2.tscn", launch=False) == "odisea"
    assert find_spec(None, launch=False).name == "arena"


def test_the_default_stages_are_the_projects_rl_scenes_easiest_first(odisea):
    ends = [Path(stage).stem.removeprefix("TestScene_RL") for stage in Registry().default_stages()]
    assert ends == ["", "_2", "_3_Door", "_BaseTerrace"]


def test_the_default_stages_outside_a_project_are_bundled():
    assert Registry().default_stages() == ["arena", "pillars", "maze"]


def test_the_default_stages_of_a_project_without_rl_scenes_are_bundled(project):
    assert Registry().default_stages() == ["arena", "pillars", "maze"]
