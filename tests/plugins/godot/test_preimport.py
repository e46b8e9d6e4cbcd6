"""Importing real textures, meshes and classes, and trying a level's resources."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from PIL import Image

from anna.godot import engines
from anna.godot.importing.resources import load_resources
from anna.godot.importing.shadow import shadow_of
from anna.godot.project import find_project
from anna.plugins.godot.preimport.logs import IMPORT_LOG, RETRY_LOG, SMOKE_LOG
from tests.conftest import engine_path
from tests.godot.launchers import with_variables
from tests.godot.levels import Sketch
from tests.godot.test_faults import is_gone, wait_until
from tests.plugins.godot.export.games import strict_settings
from tests.plugins.godot.projects import files, script

TRAIN = "train --timesteps 64 --engine godot --num-envs 1 --scene"
# It leaves a mark when the editor starts it, has the editor rewrite project.godot, and may then hang.
PLUGIN = """
%s
extends EditorPlugin
func _enter_tree():
    ProjectSettings.set_setting("application/config/description", "meddled")
    ProjectSettings.save()
    ConfigFile.new().save(OS.get_environment("PLUGIN_MARK"))
    while OS.has_environment("PLUGIN_HANGS"):
        OS.delay_msec(50)
"""


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    for name in ("ANNA_CACHE_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "PLUGIN_MARK"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")


@pytest.fixture
def plain(request, tmp_path, monkeypatch):
    """A level that needs no import."""
    godot_bin = engine_path(getattr(request, "param", "godot3"))
    monkeypatch.setenv("GODOT_BIN", godot_bin)
    sketch = Sketch(tmp_path / "my gäme", godot_bin)
    sketch.box("Floor", (10, 1, 10), (0, -0.5, 0))  # small, since each test surveys it anew
    return sketch


@pytest.fixture
def furnished(plain):
    """One that has never been imported, with an editor plugin."""
    old = plain.engine.major == 3
    plain.write("art/rock.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    Image.new("RGB", (8, 8), "red").save(plain.root / "art/wall.png")
    plain.write("lamp.gd", "extends Node\nclass_name Lamp\n")
    plain.script(
        'const WALL = preload("res://art/wall.png")\nconst ROCK = preload("res://art/rock.obj")\n'
        + ("" if old else "var lamp: Lamp\n")
    )
    plain.write("addons/meddler/plugin.gd", PLUGIN % ("tool" if old else "@tool"))
    fields = "".join(f'{key}="x"\n' for key in ("name", "description", "author", "version"))
    plain.write("addons/meddler/plugin.cfg", f'[plugin]\n{fields}script="plugin.gd"\n')
    name = "meddler" if plain.engine.numbers < (3, 3) else "res://addons/meddler/plugin.cfg"
    plain.settings += f'[editor_plugins]\r\nenabled={"Pool" if old else "Packed"}StringArray("{name}")'
    return plain


def saved(sketch):
    return sketch.save().file("level.tscn")


def statuses(outcome):
    return {finding["subject"]: finding["status"] for finding in outcome.json["findings"]}


@pytest.mark.parametrize("plain", ["godot3.2", "godot3", "godot4"], indirect=True)
def test_training_imports_once_and_adds_only_what_importing_needs(cli, furnished):
    level = saved(furnished)
    before = files(furnished.root)
    assert "Importing" in cli(TRAIN, level).err

    after = files(furnished.root)
    assert before.items() <= after.items()
    added = {path.relative_to(furnished.root) for path in after.keys() - before.keys()}
    assert {str(path) for path in added if path.parts[0] not in (".import", ".godot")} == {
        "art/rock.obj.import",
        "art/wall.png.import",
    }
    assert not Path(os.environ["PLUGIN_MARK"]).exists()
    assert {each.name for each in Path("reports").iterdir()} == {".gdignore", IMPORT_LOG.name, SMOKE_LOG.name}

    SMOKE_LOG.unlink()
    assert "Importing" not in cli(TRAIN, level).err
    assert not SMOKE_LOG.exists()


def test_a_changed_asset_is_imported_again_even_for_a_probe(cli, furnished):
    level = saved(furnished)
    assert statuses(cli("preimport --json --scene", level)) == {"import": "ok", "resources": "ok"}
    (copy,) = furnished.root.glob(".import/wall.png-*.stex")
    red = copy.read_bytes()
    assert "Importing" not in cli("probe --seconds 0.01 --engine godot --scene", level).err
    Image.new("RGB", (8, 8), "blue").save(furnished.root / "art/wall.png")
    cli("probe --seconds 0.01 --engine godot --scene", level)
    assert copy.read_bytes() != red


@pytest.mark.parametrize("plain", ["godot4"], indirect=True)
@pytest.mark.parametrize("may_link", [True, False])
def test_an_import_is_not_repeated_and_leaves_the_editors_state(cli, furnished, monkeypatch, may_link):
    def refuse(*_, **__):
        raise OSError("A required privilege is not held by the client")

    if not may_link:
        monkeypatch.setattr(os, "symlink", refuse)
    level, cache = saved(furnished), furnished.root / ".godot"
    furnished.write(".godot/editor/project_metadata.cfg", "[mine]\nkept=true\n")
    furnished.write(".godot/editor/editor_layout.cfg", '[EditorNode]\nopen_scenes=["res://level.tscn"]\n')
    state = files(cache / "editor")
    assert statuses(cli("preimport --json --scene", level)) == {"import": "ok", "resources": "ok"}
    after = files(cache / "editor")
    assert {file: after[file] for file in after if "filesystem_cache" not in file.name} == state

    (large := furnished.root / "large.bin").write_bytes(bytes(2**21))
    with shadow_of(find_project(furnished.root)) as shadow:
        assert shadow.file("large.bin").samefile(large)
        assert [file.name for file in sorted(files(shadow.import_cache / "imported"))] == [
            file.name for file in sorted(files(cache / "imported"))
        ]
        assert list(shadow.import_cache.glob("editor/filesystem_cache*"))


def test_the_editor_keeps_settings_that_share_a_folder_with_saves(cli, furnished, tmp_path, monkeypatch):
    as_on_windows = with_variables(tmp_path / "godot", 'XDG_CONFIG_HOME="$APPDATA"', furnished.engine.path)
    monkeypatch.setenv("GODOT_BIN", str(as_on_windows))
    monkeypatch.setenv("ANNA_PREIMPORT_DISABLE_EDITOR_PLUGINS", "0")
    settings = tmp_path / "xdg_config_home/godot/editor_settings-3.tres"
    script(settings, '[gd_resource type="EditorSettings" format=2]\n\n[resource]\nmine/word = "heeded"\n')
    plugin = furnished.root / "addons/meddler/plugin.gd"
    asking = '    printerr("word ", get_editor_interface().get_editor_settings().get_setting("mine/word"))\n'
    plugin.write_text(plugin.read_text() + asking)
    cli("preimport --scene", saved(furnished))
    assert "word heeded" in IMPORT_LOG.read_text()


@pytest.mark.parametrize(("plain", "method"), [("godot4", "_init"), ("godot4", "_ready")], indirect=["plain"])
def test_an_autoload_that_never_returns_is_named_at_the_ready_timeout(cli, plain, method, monkeypatch):
    plain.write("stall.gd", f"extends Node\nfunc {method}():\n\twhile true: OS.delay_msec(100)\n")
    plain.settings += '[autoload]\nStall="*res://stall.gd"\n'
    monkeypatch.setenv("ANNA_GODOT_READY_TIMEOUT_SEC", "1")
    refusal = cli("train --scene", saved(plain), code=2).err
    assert "The game did not start within 1 s." in refusal
    assert "_init or _ready: check Stall." in refusal
    assert "Trying" not in refusal
    assert "check Stall." in cli("probe --scene", saved(plain), code=1).err


@pytest.mark.parametrize("plain", ["godot3", "godot4"], indirect=True)
def test_resources_load_in_a_project_that_makes_errors_of_all_warnings(plain):
    plain.settings += strict_settings(plain.engine.major)
    loading = load_resources(plain.engine, plain.save(), ["res://level.tscn"], 60, 60)
    assert (loading.count, loading.faults) == (1, [])


def test_sigkill_in_mid_import_leaves_the_project_file_and_no_editor(furnished):
    level = saved(furnished)
    before = files(furnished.root)
    env = os.environ | {"ANNA_PREIMPORT_DISABLE_EDITOR_PLUGINS": "0", "PLUGIN_HANGS": "1"}
    with subprocess.Popen([sys.executable, "-m", "anna", "preimport", "--scene", level], env=env) as anna:
        try:
            wait_until(Path(os.environ["PLUGIN_MARK"]).exists, seconds=90)
            family = psutil.Process(anna.pid).children(recursive=True)
        finally:
            anna.kill()
    wait_until(lambda: all(map(is_gone, family)))
    assert before.items() <= files(furnished.root).items()


def test_an_editor_that_needs_a_display_gets_xvfb(cli, furnished, monkeypatch):
    windowed = Path(engine_path("godot3")).with_name("godot3-window")
    if not windowed.exists() or not shutil.which("Xvfb"):
        pytest.skip("needs the windowed Godot 3 and Xvfb")
    monkeypatch.setattr(engines, "has_display", lambda: False)
    monkeypatch.setenv("ANNA_IMPORT_GODOT_BIN", str(windowed))
    assert statuses(cli("preimport --json --scene", saved(furnished))) == {"import": "ok", "resources": "ok"}
    assert str(windowed) in IMPORT_LOG.read_text()


@pytest.mark.parametrize("plain", ["godot3", "godot4"], indirect=True)
def test_a_missing_resource_stops_training_after_one_retry_unless_told_otherwise(cli, plain, monkeypatch):
    level = saved(plain)
    before = files(plain.root)
    Path("anna.toml").write_text('[godot.preimport]\nresources = ["res://gone.tres"]\n')
    assert "res://gone.tres cannot be loaded" in cli(TRAIN, level, code=2).err
    assert "gone.tres" in RETRY_LOG.read_text()
    monkeypatch.setenv("ANNA_PREIMPORT_REQUIRED", "0")
    assert "Going on" in cli(TRAIN, level).err
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")
    assert "gone.tres" not in cli(TRAIN, level).err
    assert files(plain.root) == before


def test_the_projects_own_script_decides_too_and_gets_the_retry(cli, plain):
    plain.write(
        "tests/ci_resource_smoke.gd",
        """
        extends SceneTree
        func _init():
            var mark = OS.get_environment("PLUGIN_MARK")
            var is_retry = File.new().file_exists(mark)
            ConfigFile.new().save(mark)
            print("[CI_SMOKE] retry: ", is_retry)
            quit(0 if is_retry else 1)
        """,
    )
    outcome = cli("smoke --json --steps 60 --scene", saved(plain))
    assert set(statuses(outcome).values()) == {"ok"}
    assert "retry: False" in SMOKE_LOG.read_text()
    assert "retry: True" in RETRY_LOG.read_text()


def test_smoke_names_a_script_that_does_not_parse(cli, plain):
    plain.script("var lamp: Lamp\n")
    plain.write("lamp.gd", "extends Node\nclass_name Lamp\n")
    outcome = cli("smoke --json --scene", saved(plain), code=1)
    assert statuses(outcome) == {"import": "ok", "resources": "problem"}
    assert "level.gd" in outcome.json["findings"][-1]["detail"]
    assert "lacks Lamp" in outcome.json["findings"][-1]["mend"]


def test_a_bundled_level_has_nothing_to_import_and_passes_in_the_engine(cli, godot_bin):
    assert "nothing to import" in cli("preimport --scene maze").out
    outcome = cli("smoke --json --steps 60 --scene maze --godot-bin", godot_bin)
    assert statuses(outcome) == dict.fromkeys(("play", "spaces", "finite values", "seeding"), "ok")
    assert "in godot" in outcome.json["findings"][0]["detail"]
    assert not Path("reports").exists()
