"""2D levels from the command line."""

from pathlib import Path

import pytest
from PIL import Image

from anna.godot.projects.dimensions import is_2d
from tests.conftest import engine_path
from tests.godot.levels import make_project
from tests.godot.levels_2d import ROAMER, Sketch2D
from tests.plugins.godot.projects import remove_engines

EVAL = "eval --model pretrained --no-baselines --json"


@pytest.fixture(autouse=True)
def _plain(monkeypatch):
    monkeypatch.setenv("ANNA_DISABLE_PLUGINS", "tensorboard")
    monkeypatch.setenv("ANNA_CPU_THREADS", "1")
    monkeypatch.setenv("ANNA_PREIMPORT_BEFORE_TRAIN", "0")


@pytest.fixture
def game(tmp_path, monkeypatch):
    def make(godot="godot4"):
        monkeypatch.setenv("GODOT_BIN", engine_path(godot))
        return Sketch2D(tmp_path / "game", engine_path(godot))

    return make


def cliffs(flat, size=32):
    def scaled(*numbers):
        return [size * number for number in numbers]

    flat.box("Home", *scaled(-10, 0, 4, 1))
    flat.box("Near", *scaled(8, -1, 20, 1))
    flat.box("Ledge", *scaled(12, -3.5, 16, -3.25), one_way=True)
    flat.box("Far", *scaled(42, 0, 50, 1))
    for name, x, y in (("Coin1", 14, -6.5), ("Coin2", -8, -0.5), ("Gem", 46, -0.5)):
        flat.box(name, *scaled(x - 0.2, y - 0.2, x + 0.2, y + 0.2), "Area2D")
    flat.player(0, 0, size)
    flat.save()
    return "--scene game/level.tscn"


@pytest.mark.parametrize("name", ["side-view", "top-down"])
def test_the_pretrained_pilot_plays_a_bundled_level_with_no_engine(name, cli, monkeypatch):
    remove_engines(monkeypatch)
    played = cli(f"{EVAL} --scene {name} --episodes 100 --picture paths.png --video paths.gif").json
    assert (played["engine"], played["model"]) == ("twin", "pretrained-2d")
    assert played["success_rate"] >= 0.95
    assert Image.open("paths.png").width > Image.open("paths.png").height
    assert Image.open("paths.gif").n_frames > 10


def test_a_pilot_learns_a_2d_level_from_nothing(cli):
    line = "train --scene side-view --engine twin --from-scratch --no-verify --json --timesteps"
    rates = [
        cli("eval --engine twin --no-baselines --json --model", cli(line, steps).json["model"]).json
        for steps in (64, 500_000)
    ]
    assert rates[1]["success_rate"] > max(0.5, 2 * rates[0]["success_rate"])


@pytest.mark.parametrize(("godot", "size"), [("godot3", 8), ("godot4", 128)])
def test_a_model_is_trained_and_checked_in_pixels(godot, size, game, cli):
    scene = cliffs(game(godot), size)
    line = f"train {scene} --target coin* --timesteps 4k --json --set verify_episodes=20"
    trained = cli(line, "--set", f"walk_speed={6 * size}")
    assert "2D, seen from the side" in trained.err
    assert f"is {size} px tall" in trained.err
    assert f"walks at {6 * size} px/s" in trained.err
    assert "Starting from the pretrained-2d model" in trained.err
    assert trained.json["verification"]["real"]["success_rate"] >= 0.9
    again = cli("eval --engine twin --no-baselines --json --model", trained.json["model"])
    assert f"walks at {6 * size} px/s" in again.err
    assert again.json["success_rate"] >= 0.9


def test_a_setting_overrules_the_view(game, cli):
    scene = cliffs(game())
    assert "seen from above." in cli(f"{EVAL} {scene} --view top-down --engine twin --episodes 4").err
    assert "no 3D collision at all" in cli(f"{EVAL} {scene} --view 3d", code=2).err


def test_a_model_plays_only_levels_of_its_own_kind(cli):
    model = cli("train --scene arena --engine twin --timesteps 64 --no-verify --json").json["model"]
    assert "is for 3D levels, and top-down is 2D" in cli("eval --scene top-down --model", model, code=2).err
    assert "both 2D and 3D" in cli("train --scene arena --also side-view", code=2).err
    assert "only for 3D" in cli("train --scene side-view --set layout=navigation", code=2).err


def test_a_menu_is_refused_with_the_levels_of_its_project(game, cli):
    flat = game()
    cliffs(flat)
    flat.write("menu.tscn", '[gd_scene format=2]\n[node name="Menu" type="Control"]\n')
    flat.write("crate.tscn", '[gd_scene format=2]\n[node name="Crate" type="StaticBody2D"]\n')
    said = " ".join(cli("train --scene game/menu.tscn", code=2).err.split())
    assert "res://menu.tscn has no 2D collision at all" in said
    assert "These look like levels: res://level.tscn." in said


@pytest.mark.parametrize(
    ("types", "others", "expected"),
    [
        (["Node", "TileMapLayer", "MeshInstance3D"], "", True),
        (["Node2D", "GridMap", "CharacterBody3D", "StaticBody2D"], "", False),
        (["Node3D", "Sprite2D"], "extends CharacterBody2D", False),
        (["Node"], "extends KinematicBody2D", True),
        (["Node"], "", False),
    ],
)
def test_bodies_tell_2d_from_3d_then_the_root_and_then_the_project(types, others, expected, tmp_path):
    nodes = [
        f'[node name="N{n}" type="{kind}"' + ' parent="."' * bool(n) + "]" for n, kind in enumerate(types)
    ]
    project = make_project(tmp_path, files={"a.tscn": "\n".join(nodes), "b.gd": others})
    assert is_2d(project, tmp_path / "a.tscn") is expected


@pytest.mark.parametrize(
    ("root", "overlay", "inside", "expected"),
    [
        ("Node3D", "CanvasLayer", "TileMapLayer", False),
        ("Spatial", "MarginContainer", "KinematicBody2D", False),
        ("Node", "Control", "TileMapLayer", False),
        ("Node", "SubViewport", "CharacterBody2D", True),
        ("Node2D", "CanvasLayer", "TileMapLayer", True),
    ],
)
def test_a_minimap_does_not_make_a_level_2d(root, overlay, inside, expected, tmp_path):
    lines = [
        '[ext_resource type="PackedScene" path="res://map.glb" id="1"]',
        f'[node name="Level" type="{root}"]',
        '[node name="Map" parent="." instance=ExtResource("1")]',
        f'[node name="Hud" type="{overlay}" parent="."]',
        f'[node name="Mini" type="{inside}" parent="Hud"]',
    ]
    project = make_project(tmp_path, files={"a.tscn": "\n".join(lines), "map.glb": ""})
    assert is_2d(project, tmp_path / "a.tscn") is expected


def test_a_playtest_names_its_findings_in_pixels(game, cli):
    scene = cliffs(game())
    line = f"playtest {scene} --model pretrained --target gem --target coin* --episodes 256"
    line += " --played-by pilot"
    found = cli(line, "--set", "verify_episodes=8", "--json").json
    kinds = {each["kind"]: each for each in found["findings"]}
    assert (found["view"], set(kinds)) == ("side", {"no_path_to_goal", "no_path_to_area", "open_edge"})
    assert (kinds["no_path_to_goal"]["name"], kinds["no_path_to_goal"]["position"]) == ("Gem", [1472, -16])
    assert kinds["no_path_to_area"]["area"] == pytest.approx(8 * 32, rel=0.15)
    assert kinds["open_edge"]["blame"] == "none"
    assert Path(found["floors"][0]["heat_map"]).stat().st_size
    shown = cli(line, "--no-verify").out
    assert " px" in shown
    assert " m " not in shown


def test_a_playtest_finds_a_sealed_room_from_above(game, cli):
    flat = game()
    flat.room(0, 0, 900, 400)
    flat.box("Wall", 700, 0, 716, 400)
    flat.player(100, 100, 20, ROAMER)
    flat.save()
    line = "playtest --scene game/level.tscn --model pretrained --episodes 64 --json --set verify_episodes=8"
    (finding,) = cli(line, "--played-by", "pilot").json["findings"]
    assert (finding["detail"], finding["confirmed"]) == ("walled in", True)
    assert finding["position"] == pytest.approx([808, 200], abs=15)


@pytest.mark.parametrize(("godot", "view"), [("godot3", "side"), ("godot4", "side"), ("godot4", "top-down")])
def test_the_games_own_character_is_driven_and_shipped(godot, view, game, cli):
    hero, flat = game(godot), game(godot)
    hero.player(0, 0, 24, path="Hero", **({"code": ROAMER} if view == "top-down" else {}))
    hero.save_branch("Hero", "hero.tscn")
    if view == "side":
        flat.box("Home", -300, 0, 100, 32)
        flat.box("Near", 180, -40, 500, 32)
    else:
        flat.room(0, 0, 500, 300)
        flat.box("Wall", 240, 0, 260, 220)
    flat.save()
    line = "--scene game/level.tscn --character game/hero.tscn"
    played = cli(f"{EVAL} {line} --episodes 10 --num-envs 2")
    assert "is 24 px tall and 18 px wide" in played.err
    assert played.json["success_rate"] >= 0.9
    cli(f"export --model pretrained --format gdscript --out game/ai {line}")
    assert (
        cli("eval --model game/ai --no-baselines --episodes 4 --num-envs 1 --json").json["success_rate"]
        >= 0.75
    )


def test_a_tile_map_can_be_a_hazard(godot_bin, game, cli):
    flat = game(Path(godot_bin).name)
    flat.box("Floor", -300, 0, 300, 32)
    flat.tiles("""
        var map = tiles(32)
        put(map, 0, -1, 0)
        map.add_to_group("anna_hazard")
        add_child(map)
    """)
    flat.save()
    played = cli("eval --model pretrained --scene game/level.tscn --episodes 32 --json").json
    assert played["baselines"]["random"]["metrics"]["hazard_rate"] > 0.3
