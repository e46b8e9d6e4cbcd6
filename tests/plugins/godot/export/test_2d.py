"""Exports for 2D games: the navigator in a packed game, its observation, and links."""

import json
import re

import numpy as np
import pytest

from anna.plugins.godot.export.folder import marked
from tests.conftest import engine_path
from tests.godot.levels_2d import ROAMER, Sketch2D
from tests.plugins.godot.export.games import DIALECT, export_pack, run_game, strict_settings
from tests.plugins.godot.export.test_routes import HERE, export, record, write_game


def gorge(root, godot):
    """A gap, a ferry and a one-way ledge lie between the start and the player. Nothing leads to Far."""
    flat = Sketch2D(root, engine_path(godot))
    flat.box("Far", -1000, 0, -800, 32)
    flat.box("Home", -200, 0, 100, 32)
    flat.box("Near", 200, 0, 400, 32)
    flat.shuttle("Ferry", 410, 0, 510, 16, way=(500, 0), seconds=6)
    flat.box("Shore", 1020, 0, 1300, 32)
    flat.box("Ledge", 1100, -80, 1300, -72, one_way=True)
    flat.player(1200, -80)
    flat.settings += '[application]\nconfig/name="Game"\nrun/main_scene="res://game.tscn"\n'
    flat.save()
    return flat


@pytest.fixture(scope="module", params=["godot3.2", "godot3", "godot4"])
def report(request, tmp_path_factory):
    flat = gorge(tmp_path_factory.mktemp("chase") / "game", request.param)
    export(flat.root / "level.tscn", request.param)
    for name in ("Chaser", "Marooned", "Guided", "Pushed"):
        flat.node(name, at=(-150, -1), group="navigators", script=flat._refer("ai/navigator.gd", "Script"))
    major = flat.engine.major
    flat.settings += strict_settings(major)
    flat.script("")
    project = flat.save("game.tscn")
    script = f"extends Node2D\n{(HERE / 'chase_game.gd').read_text('utf-8')}\n{DIALECT[major]}"
    (flat.root / "level.gd").write_text(script, "utf-8")
    for file in flat.root.glob("*.gd"):
        file.write_bytes(marked(file.read_text("utf-8"), major, project))
    return run_game(flat.engine, export_pack(flat.engine, project.root))[0]


def test_it_chases_the_player_over_a_gap_a_ferry_and_a_one_way_ledge(report):
    assert report["events"]["Chaser"] == ["target_reached"]
    assert report["feet"]["Chaser"] == pytest.approx([1200, -80], abs=60)


def test_it_follows_a_list_of_points_over_a_gap(report):
    assert report["events"]["Guided"] == ["target_reached"]
    assert report["feet"]["Guided"] == pytest.approx([260, 0], abs=60)


def test_it_says_when_it_has_no_route_or_has_fallen(report):
    assert (report["events"]["Marooned"], report["events"]["Pushed"]) == (["unreachable"], ["fell"])


def test_the_observation_is_that_of_training(tmp_path):
    flat = gorge(tmp_path / "game", "godot4")
    export(level := flat.root / "level.tscn", "godot4")
    episodes, seen = record(level, "godot4", model="pretrained-2d")
    script = f"extends Node\nconst EPISODES = {json.dumps(episodes)}\n"
    write_game(flat.root, script + (HERE / "replay_game.gd").read_text("utf-8"))
    assert run_game(flat.engine, flat.root)[0] == 0
    replayed = json.loads((flat.root / "observations.cfg").read_text().partition("=")[2])
    assert seen[:, -5].any()  # it rode the ferry
    assert np.mean(np.abs(replayed - seen).max(axis=1) < 0.005) > 0.97


def test_a_top_down_export_plays_as_well_as_its_model(godot_bin, tmp_path, cli):
    flat = Sketch2D(tmp_path / "game", godot_bin)
    flat.room(0, 0, 600, 400)
    flat.box("Wall", 290, 0, 310, 330)
    flat.player(100, 100, 20, ROAMER)
    flat.save()
    line = f"--godot-bin {godot_bin} --scene game/level.tscn"
    said = cli(f"export --model pretrained --format gdscript --out game/ai {line}")
    assert "to a 2D node" in said.out
    assert cli(f"eval --model game/ai --no-baselines --episodes 16 --json {line}").json["success_rate"] == 1


def test_links_are_2d_and_in_pixels(tmp_path):
    flat = gorge(tmp_path / "game", "godot4")
    export(flat.root / "level.tscn", "godot4", "links")
    text = (flat.root / "ai/level_links.tscn").read_text()
    ends = np.array(re.findall(r"_position = Vector2\((.*), (.*)\)", text), float).reshape(-1, 2, 2)
    assert len(ends) == text.count('"NavigationLink2D"')
    assert any(xs.min() < 115 and 185 < xs.max() < 415 for xs in ends[..., 0])
    assert set(ends[..., 1].round(-1).ravel()) == {0, -80}
    write_game(
        flat.root,
        'extends Node\nfunc _ready():\n\tvar links = load("res://ai/level_links.tscn").instantiate()\n'
        '\tprint("REPORT ", links.find_children("*", "NavigationLink2D").size())\n\tget_tree().quit()\n',
    )
    assert run_game(flat.engine, flat.root)[0] == len(ends)
