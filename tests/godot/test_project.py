import subprocess
from random import Random

import pytest

from anna.core.errors import InputError
from anna.godot.project import find_project
from anna.godot.projects.dependencies import content_hash, dependencies
from anna.godot.projects.export_copy import ExportCopy
from anna.godot.projects.exported import read_export
from tests.conftest import engine_path
from tests.godot.levels import make_project
from tests.plugins.godot.projects import script


def names(project, scene="res://level.tscn"):
    return {project.res_path(file).removeprefix("res://") for file in dependencies(project, scene)}


def test_a_copy_of_an_app_bundle_names_its_scene_beside_the_executable(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path / "cache"))
    script(tmp_path / "Game.app/Contents/MacOS/Game", "program")
    script(tmp_path / "Game.app/Contents/Resources/Game.pck", "GDPC\3\0\0\0\4\0\0\0\6\0\0\0")
    game = read_export(tmp_path / "Game.app")
    copy = ExportCopy(game, "res://é.tscn")
    assert not game.takes_scene_argument
    assert copy.game.pack.read_bytes() == game.pack.read_bytes()
    assert 'main_scene="res://é.tscn"' in copy.game.executable.with_name("override.cfg").read_text("utf-8")
    assert not game.executable.with_name("override.cfg").exists()
    copy.remove()


def test_the_nearest_project_is_found(tmp_path):
    assert find_project(tmp_path) is None
    outer = make_project(tmp_path, "config_version=4\n")
    inner = make_project(tmp_path / "inner")
    assert find_project(tmp_path / "levels" / "a.tscn") == outer
    assert find_project(tmp_path / "inner" / "a.tscn") == inner
    assert (outer.major, inner.major, inner.main_scene, inner.tick_rate) == (3, 4, None, 60)


def test_settings_survive_a_bom_and_crlf_and_yield_to_overrides(tmp_path):
    settings = '\ufeffconfig_version=5\r\n[application]\r\nrun/main_scene="uid://abc"\r\n'
    files = {
        "é/a b.tscn": '[gd_scene format=3 uid="uid://abc"]\n',
        "other.tscn": '[gd_scene format=3]\n[ext_resource uid="uid://abc"]\n',
        "override.cfg": "[physics]\ncommon/physics_ticks_per_second=120\n",
    }
    project = make_project(tmp_path, settings, files)
    assert (project.major, project.main_scene, project.tick_rate) == (4, "res://é/a b.tscn", 120)
    assert project.file(project.main_scene) == tmp_path / "é" / "a b.tscn"
    with pytest.raises(InputError, match="outside"):
        project.res_path(tmp_path.parent / "elsewhere.tscn")


def test_only_csharp_sources_make_a_csharp_project(tmp_path):
    assert not make_project(tmp_path, "config_version=5\n[dotnet]\n", {"Game.csproj": ""}).uses_csharp
    assert make_project(tmp_path, files={"src/Door.cs": ""}).uses_csharp


def test_a_level_depends_on_all_that_it_reaches_and_nothing_else(tmp_path):
    settings = '[application]\nrun/main_scene="res://menu.tscn"\n[autoload]\nRules="*uid://rules"\n'
    reached = {
        "level.tscn": '[ext_resource path="res://room.tscn"]\n[ext_resource uid="uid://moved"]',
        "room.tscn": '[ext_resource path="res://code/room.gd"]\n[ext_resource path="res://rock.glb"]',
        "moved.tres": '[gd_resource uid="uid://moved"]',
        "code/room.gd": "extends '../base.gd'\nvar a: Builder\nvar b = load('res://tiles/%d.tscn' % 1)",
        "base.gd": 'const Plan = preload("plan.json")',
        "plan.json": "{}",
        "code/builder.gd": "class_name Builder",
        "tiles/1.tscn": "",
        "rock.glb": "",
        "rock.glb.import": 'path="res://.godot/imported/rock.scn"',
        ".godot/imported/rock.scn": "",
        "rules.gd": "",
    }
    others = {"menu.tscn": "", "code/unused.gd": "class_name Unused", "rules.gd.uid": "uid://rules"}
    project = make_project(tmp_path, settings, reached | others)
    assert names(project) == {"project.godot", *reached}

    before = content_hash(project, "res://level.tscn")
    (tmp_path / "menu.tscn").write_text("changed")
    assert content_hash(project, "res://level.tscn") == before
    (tmp_path / "plan.json").write_text("changed")
    assert content_hash(project, "res://level.tscn") != before


def test_a_binary_scene_may_depend_on_any_resource_that_the_editor_sees(tmp_path):
    files = {"level.scn": "", "door.gd": "", "notes.md": "", "runs/.gdignore": "", "runs/a.json": ""}
    project = make_project(tmp_path, files=files)
    assert names(project, "res://level.scn") == {"project.godot", "level.scn", "door.gd"}


SAVE_BINARY_SCENES = """
extends SceneTree
func _initialize():
    for count in [0, 20, 600]:  # from one small block to many, each coded in its own way
        var level = Node3D.new()
        for index in count:
            var node = Marker3D.new()
            node.name = str(index).md5_text()
            level.add_child(node)
            node.owner = level
        var scene = PackedScene.new()
        scene.pack(level)
        for flags in [0, ResourceSaver.FLAG_COMPRESS]:
            var path = "res://%d-%d.scn" % [count, flags]
            var id = hash(path) * 1234567891
            ResourceSaver.save(scene, path, flags)
            ResourceSaver.set_uid(path, id)
            print(ResourceUID.id_to_text(id), " ", path)
    quit()
"""


@pytest.fixture
def binary_scenes(tmp_path):
    """The path of each scene by its uid, as Godot gives them."""
    make_project(tmp_path, files={"save.gd": SAVE_BINARY_SCENES})
    command = [engine_path("godot4"), "--headless", "--path", tmp_path, "-s", "save.gd"]
    output = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    return dict(line.split() for line in output.splitlines() if line.startswith("uid://"))


def test_a_binary_main_scene_is_found_by_its_uid_with_no_import(tmp_path, binary_scenes):
    assert len(binary_scenes) == 6
    for uid, path in binary_scenes.items():
        project = make_project(tmp_path, f'config_version=5\n[application]\nrun/main_scene="{uid}"\n')
        assert project.main_scene == path


def test_a_damaged_binary_scene_hides_no_other(tmp_path, binary_scenes):
    random = Random(0)
    for path in binary_scenes.values():
        sound = (tmp_path / path.removeprefix("res://")).read_bytes()
        for index in range(150):
            damaged = bytearray(sound[: random.choice([10, 60, 5000, 5000])])
            damaged[random.randrange(min(len(damaged), 200))] = random.randrange(256)
            (tmp_path / f"!{index}-{path.removeprefix('res://')}").write_bytes(damaged)
    assert binary_scenes.items() <= find_project(tmp_path).uids.items()
