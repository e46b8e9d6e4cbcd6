"""`anna init`, and the examples."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna.godot.project import find_project
from anna.plugins.godot.init import addon
from anna.plugins.godot.init.project_file import with_autoload
from tests.conftest import engine_path

EXAMPLES = Path(__file__).parents[4] / "examples"
LINE = b'AnnaLink="*res://addons/anna/anna.gd"'
STRICT_3 = (
    "[debug]\ngdscript/warnings/treat_warnings_as_errors=true\ngdscript/warnings/exclude_addons=false\n"
)
LIST_WARNINGS = """extends SceneTree
func _initialize():
    for setting in ProjectSettings.get_property_list():
        if setting.name.begins_with("debug/gdscript/warnings/") and setting.type == TYPE_INT:
            print(setting.name)
    quit()
"""


def empty_project(major, more=""):
    Path("project.godot").write_text(f"config_version={major + 1}\n{more}")


def contents():
    return {
        file: (file.read_bytes(), file.stat().st_mtime_ns) for file in Path().rglob("*") if file.is_file()
    }


def test_what_it_writes_into_an_empty_project_learns(cli):
    empty_project(3)
    assert "anna train" in cli("init").out
    engine = "--godot-bin", engine_path("godot3")
    model = cli("train --timesteps 30k --json", *engine).json["model"]
    assert cli("eval --episodes 50 --no-baselines --json --model", model, *engine).json["success_rate"] > 0.9


@pytest.mark.parametrize("name", ["godot3.2", "godot3", "godot4"])
def test_the_addon_and_the_first_agent_draw_no_warning(cli, name, tmp_path_factory):
    engine, strict = engine_path(name), STRICT_3
    if name == "godot4":
        script = tmp_path_factory.mktemp("lister") / "list.gd"
        script.write_text(LIST_WARNINGS)
        listed = subprocess.run([engine, "--headless", "-s", script], capture_output=True, text=True).stdout
        warnings = re.findall(r"^debug/(.*)$", listed, re.MULTILINE)
        assert len(warnings) > 30
        strict = "[debug]\ngdscript/warnings/directory_rules={}\n" + "".join(f"{key}=2\n" for key in warnings)
    empty_project(int(name[5]), strict)
    cli("init")
    assert cli("probe --seconds 0.1 --set agents_per_game=2 --json --godot-bin", engine).json["agents"] == 2


def test_it_changes_nothing_twice_and_keeps_edits_but_renews_an_older_addon(cli, monkeypatch):
    empty_project(4)
    current = addon.addon_files(find_project(Path()))
    older = current | {"rays.gd": "# old\n", "link.gd": "# old\n", "gone.gd": "# old\n"}
    with monkeypatch.context() as patch:
        patch.setattr(addon, "addon_files", lambda _: older)
        cli("init")
        before = contents()
        cli("init")
        assert contents() == before
    edited = [Path(name) for name in ("addons/anna/rays.gd", "training/agent.gd", "anna.toml")]
    for file in edited:
        file.write_text("# mine\n")
    Path("addons/anna/link.gd").write_bytes(b"# old\r\n")

    for _ in range(2):
        assert "rays.gd was edited" in cli("init").err
        assert [file.read_text() for file in edited] == ["# mine\n"] * 3
    assert Path("addons/anna/link.gd").read_text() == current["link.gd"]
    assert not Path("addons/anna/gone.gd").exists()


def test_it_takes_no_name_that_is_in_use(cli):
    assert "no Godot project" in cli("init", code=2).err
    empty_project(4, '[autoload]\nAnnaLink="*res://mine.gd"\n')
    assert "another autoload" in cli("init", code=2).err
    assert not Path("addons").exists()

    empty_project(4)
    Path("training").mkdir()
    Path("training/agent.gd").write_text("# mine\n")
    assert cli("init --json").json["files"]["res://training_2/agent.gd"] == "written"
    assert "res://training_2/agent.gd" in Path("training_2/agent.tscn").read_text()


def test_for_a_character_it_writes_an_adapter_and_no_agent(cli):
    empty_project(4)
    Path("my player.tscn").write_text('[gd_scene format=3]\n[node name="Player" type="CharacterBody3D"]\n')
    cli("init --character", "my player.tscn")
    assert 'character = "my player.tscn"' in Path("anna.toml").read_text()
    assert Path("my player_anna.gd").exists()
    assert not Path("training").exists()

    Path("my player.gd").touch()
    assert "Did you mean res://my player.tscn?" in cli("init --character", "my player.gd", code=2).err


def test_the_project_may_be_named_by_a_file_in_it(cli):
    empty_project(4)
    assert "There is no folder gmae" in cli("init gmae", code=2).err
    cli("init project.godot")
    assert Path("anna.toml").exists()


@given(
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.lists(
        st.sampled_from([b"", b"; caf\xe9", b"[autoload]", b'Music="*res://m.gd"', b"[input]"]), unique=True
    ),
    st.sampled_from([b"\n", b"\r\n"]),
    st.booleans(),
)
def test_the_autoload_is_all_that_changes_in_the_project_file(mark, lines, newline, ends):
    text = mark + newline.join([b"config_version=5", b"", *lines, *[b""] * ends])
    edited = with_autoload(text).split(newline)
    assert not any(b"\n" in line or b"\r" in line for line in edited)
    assert edited.count(LINE) == edited.count(b"[autoload]") == 1
    kept = [line for line in edited if line]
    assert kept[kept.index(LINE) - 1] == b"[autoload]"
    added = {LINE, b"[autoload]"} - set(lines)
    assert [line for line in kept if line not in added] == [line for line in text.split(newline) if line]


@pytest.mark.parametrize("name", ["racer", "balance", "sumo"])
def test_an_example_plays_in_either_generation(cli, name, godot_bin):
    shutil.copytree(
        EXAMPLES / name, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("addons", "agents", ".*")
    )
    project = Path("project.godot")
    if godot_bin.endswith("3"):
        project.write_text(project.read_text().replace("config_version=5", "config_version=4"))
    assert cli("init --json").json["files"]["res://project.godot"] == "unchanged"
    probed = cli("probe --seconds 0.1 --set agents_per_game=4 --json --godot-bin", godot_bin)
    assert probed.json["agents"] == (2 if name == "sumo" else 4)  # the other two are opponents
    assert "Warning" not in probed.err
