"""Imports that need another program, or that fail. Godot is real, and the converters are stand-ins."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from anna import InputError
from anna.godot.engines import Engine, find_engine
from anna.godot.importing import converters
from anna.godot.importing.converters import BLENDER, FBX2GLTF, converter_for, find_program, settings_for
from anna.plugins.godot.preimport.logs import IMPORT_LOG
from tests.conftest import engine_path
from tests.godot.levels import Sketch, make_project
from tests.plugins.godot.projects import files, script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are scripts")

PROBE = "probe --seconds 0.01 --engine godot --scene"
GLTF = json.dumps(
    {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"name": "A"}]}
)
# Here a .blend file holds the glTF that it converts to, or the relative path of a file that does.
FAKE_BLENDER = f"""#!{sys.executable}
import pathlib, re, sys
print("Blender 4.2.0")
if "--version" not in sys.argv:
    options = dict(re.findall(r"'(\\w+)': '(.*?)'", sys.argv[-1]))
    source, target = pathlib.Path(options["path"]), pathlib.Path(options["filepath"])
    while (text := source.read_text()).startswith(".."):
        source = source.parent / text
    if not text.startswith("{{"):
        sys.exit("Error: File format is not supported")
    target.write_text(text)
"""


@pytest.fixture(autouse=True)
def _bare_machine(tmp_path, monkeypatch):
    for name in ("ANNA_CACHE_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "HOME", "PATH"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    anywhere = converters._places

    def places(*arguments):
        return (place for place in anywhere(*arguments) if place.startswith(str(tmp_path)))

    monkeypatch.setattr(converters, "_places", places)


@pytest.fixture
def sketch(request, tmp_path, monkeypatch):
    godot_bin = engine_path(getattr(request, "param", "godot4"))
    monkeypatch.setenv("GODOT_BIN", godot_bin)
    sketch = Sketch(tmp_path / "repository" / "game", godot_bin)
    sketch.box("Floor", (10, 1, 10), (0, -0.5, 0))
    sketch.node("Sign", "Sprite3D", texture=sketch._refer("wall.png", "Texture"))
    sketch.root.mkdir(parents=True)
    Image.new("RGB", (8, 8), "red").save(sketch.root / "wall.png")
    return sketch


def saved(sketch):
    return sketch.save().file("level.tscn")


def preimport(cli, level, code=0):
    return {
        each["subject"]: each for each in cli("preimport --json --scene", level, code=code).json["findings"]
    }


def test_an_unused_blend_file_is_left_out(cli, sketch):
    sketch.write("art/source.blend", "anything")
    found = preimport(cli, saved(sketch))
    assert (found["import"]["status"], found["resources"]["status"]) == ("ok", "ok")
    assert "leaving out res://art/source.blend" in found["import"]["detail"]
    assert not list(sketch.root.glob("art/*.import"))


@pytest.mark.slow
def test_a_needed_blend_file_takes_blender_whenever_it_has_changed(cli, sketch, tmp_path, monkeypatch):
    sketch.write("art/room.blend", "../source/library.blend")
    sketch.write("source/.gdignore", "")
    sketch.write("source/library.blend", "../../outside/library.blend")
    sketch.write("../outside/library.blend", GLTF)
    sketch.write("art/unused.blend", "damaged")
    sketch.instance("Room", "art/room.blend", (0, 0, 0))
    level = saved(sketch)
    error = cli(PROBE, level, code=2).err
    assert "needs Blender to import res://art/room.blend" in error
    assert "ANNA_BLENDER_BIN" in error

    monkeypatch.setenv("ANNA_BLENDER_BIN", str(script(tmp_path / "my tools" / "b", FAKE_BLENDER)))
    editor_settings = files(tmp_path / "xdg_config_home")
    assert preimport(cli, level)["import"]["status"] == "ok"
    assert files(tmp_path / "xdg_config_home") == editor_settings

    # What is imported needs no Blender, and keeps its uid.
    monkeypatch.delenv("ANNA_BLENDER_BIN")
    (uid,) = (uid for uid, path in sketch.save().uids.items() if path.endswith("room.blend"))
    Path("anna.toml").write_text(f'[godot.preimport]\nresources = ["{uid}"]\n')
    before = files(sketch.root / "art")
    assert preimport(cli, level)["import"]["status"] == "ok"
    assert files(sketch.root / "art") == before

    # The old copy must not pass for the import of a file that Blender has refused.
    script(tmp_path / "path" / "blender", FAKE_BLENDER)
    sketch.write("art/room.blend", "damaged")
    for _ in range(2):
        assert "File format is not supported" in cli(PROBE, level, code=2).err


def test_the_engine_tells_which_blend_file_a_binary_scene_needs(cli, sketch, tmp_path):
    script(tmp_path / "path" / "blender", FAKE_BLENDER)
    sketch.write("room.blend", GLTF)
    sketch.write(
        "../save.gd",
        """
        extends SceneTree
        func _initialize():
            var room = PackedScene.new()
            room.resource_path = "res://room.blend"
            var level = Node3D.new()
            level.set_meta("room", room)
            var scene = PackedScene.new()
            scene.pack(level)
            quit(ResourceSaver.save(scene, "res://level.scn"))
        """,
    )
    root = sketch.save().root
    command = [sketch.engine.path, "--headless", "--path", root, "-s", root.parent / "save.gd"]
    subprocess.run(command, capture_output=True, timeout=60, check=True)
    assert preimport(cli, root / "level.scn")["import"]["status"] == "ok"
    assert (root / "room.blend.import").exists()


def test_blender_is_sought_in_the_setting_the_editor_the_path_and_the_usual_places(tmp_path):
    engine = find_engine(None, engine_path("godot4"))
    script(tmp_path / "home/Downloads/blender-9/blender", "#!/bin/sh\necho Blender 2.93\n")
    assert find_program(BLENDER, None, engine) is None
    for place in ("home/Downloads/blender-4.2/blender", "path/blender"):
        blender = script(tmp_path / place, FAKE_BLENDER)
        assert find_program(BLENDER, None, engine) == blender

    for version, key, value in (("4", "blender3_path", "old"), ("4.3", "blender_path", "new/blender")):
        blender = script(tmp_path / value.removesuffix("/blender") / "blender", FAKE_BLENDER)
        setting = f'[gd_resource]\n[resource]\nfilesystem/import/blender/{key} = "{tmp_path / value}"\n'
        script(tmp_path / f"xdg_config_home/godot/editor_settings-{version}.tres", setting)
        assert find_program(BLENDER, None, engine) == blender

    bundled = script(tmp_path / "Blender.app/Contents/MacOS/Blender", FAKE_BLENDER)
    assert find_program(BLENDER, str(tmp_path / "Blender.app"), engine) == bundled
    with pytest.raises(InputError, match=r"'nowhere' does not run as Blender 3\.0"):
        find_program(BLENDER, "nowhere", engine)


def test_godot_before_4_3_takes_blenders_folder_and_needs_fbx2gltf(tmp_path):
    old, new = (Engine(tmp_path, version, 4) for version in ("4.2.2.stable", "4.3.stable"))
    project = make_project(tmp_path, files={"a.FBX": "", "b.fbx": "", "b.fbx.import": "fbx/importer=1"})
    assert converter_for(tmp_path / "a.FBX", old, project) is FBX2GLTF
    assert converter_for(tmp_path / "a.FBX", new, project) is None
    assert converter_for(tmp_path / "b.fbx", new, project) is FBX2GLTF

    flatpak = script(tmp_path / "org.blender.Blender", FAKE_BLENDER)
    folder = settings_for({BLENDER: flatpak}, old, tmp_path)["filesystem/import/blender/blender3_path"]
    assert Path(folder, "blender").samefile(flatpak)


def test_a_project_that_turns_blender_off_is_told_so(cli, sketch):
    sketch.write("room.blend", GLTF)
    sketch.instance("Room", "room.blend", (0, 0, 0))
    sketch.settings += "[filesystem]\nimport/blender/enabled=false\n"
    assert "turns filesystem/import/blender/enabled off" in cli(PROBE, saved(sketch), code=2).err


@pytest.mark.parametrize("sketch", ["godot3", "godot4"], indirect=True)
def test_an_asset_that_does_not_import_is_never_ok(cli, sketch):
    sound = (sketch.root / "wall.png").read_bytes()
    sketch.write("wall.png", "damaged")
    sketch.write("unused.png", "damaged")
    level = saved(sketch)
    imported = preimport(cli, level, code=1)["import"]
    assert (imported["status"], imported["detail"]) == ("problem", "Godot did not import res://wall.png.")
    assert "plugin" not in imported["mend"]
    assert not list(sketch.root.glob("*.png.import"))

    # The user's own editor may have recorded the failure, and Godot then never tries again.
    sketch.write("wall.png.import", '[remap]\n\nimporter="texture"\nvalid=false\n')
    (sketch.root / "wall.png").write_bytes(sound)
    found = preimport(cli, level)
    assert (found["import"]["status"], found["resources"]["status"]) == ("note", "ok")
    assert "res://unused.png" in found["import"]["detail"]


def test_an_editor_that_does_nothing_and_exits_with_0_has_failed(cli, sketch, tmp_path, monkeypatch):
    idle = script(tmp_path / "idle", "#!/bin/sh\necho 4.6.stable --editor --import\n")
    monkeypatch.setenv("ANNA_IMPORT_GODOT_BIN", str(idle))
    monkeypatch.setenv("ANNA_ALLOW_REAL_SAVES", "1")
    assert preimport(cli, saved(sketch), code=1)["import"]["status"] == "problem"


def test_godot_4_imports_without_its_import_flag(cli, sketch, tmp_path, monkeypatch):
    old = f"""#!/bin/sh
        case "$*" in
            --help) echo "  -e, --editor" ;;
            *" --import"*) exit 1 ;;
            *) exec "{engine_path("godot4")}" "$@" ;;
        esac
    """
    monkeypatch.setenv("GODOT_BIN", str(script(tmp_path / "old", old)))
    sketch.write("lamp.gd", "extends Node\nclass_name Lamp\n")
    sketch.script("var lamp: Lamp\n")
    assert {each["status"] for each in preimport(cli, saved(sketch)).values()} == {"ok"}
    assert "import4.gd" in IMPORT_LOG.read_text()
