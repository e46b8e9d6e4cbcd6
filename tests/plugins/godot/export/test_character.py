"""The navigator of a game's own character, whose controller reads Input and knows nothing of anna."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from anna.core.registry import Registry
from anna.godot.engines import find_engine
from anna.godot.project import find_project
from anna.nav.episodes.body import make_body
from anna.nav.settings import PilotSettings
from anna.plugins.godot.export import exporter
from anna.plugins.godot.export.folder import marked
from anna.training.api import make_request
from anna.training.evaluation.episodes import play
from anna.training.scenes.opening import configure
from benchmarks.character import drive_by_fields
from tests.networks import write
from tests.plugins.godot.agents.conftest import _quick  # noqa: F401
from tests.plugins.godot.character.games import GAIT, CharacterGame
from tests.plugins.godot.export.games import DIALECT, edit, opened, run_game, strict_settings
from tests.plugins.godot.export.test_game import steering

# The shield is in the way of the knee ray, so a navigator that saw its own bodies would never set off.
GAME = """[gd_scene format=2]
[ext_resource path="res://game.gd" type="Script" id=1]
[ext_resource path="res://third_person.tscn" type="PackedScene" id=2]
[ext_resource path="res://my ai/navigator.gd" type="Script" id=3]
[ext_resource path="res://level.tscn" type="PackedScene" id=4]
[sub_resource type="SphereShape" id=1]
radius = 0.35
[node name="Game" type="Spatial"]
script = ExtResource( 1 )
[node name="Level" parent="." instance=ExtResource( 4 )]
[node name="Player" parent="." instance=ExtResource( 2 )]
[node name="Navigator" type="Spatial" parent="Player"]
script = ExtResource( 3 )
[node name="Shield" type="StaticBody" parent="Player/CameraPivot"]
collision_mask = 0
[node name="Shape" type="CollisionShape" parent="Player/CameraPivot/Shield"]
transform = Transform( 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, -1, -0.8 )
shape = SubResource( 1 )
[node name="Stray" type="Spatial" parent="."]
script = ExtResource( 3 )
"""


def ship(game, about):
    write(exporter.export(steering().job(game.root / "my ai", about=about, action_repeat=4, tick_rate=60)))


@pytest.mark.parametrize(("engine", "by_fields"), [("godot3", True), ("godot4", False)])
def test_it_plays_as_the_policy_does_and_its_drift_shows(tmp_path, monkeypatch, engine, by_fields):
    game = CharacterGame(tmp_path / "game", engine)
    game.adapt()
    if by_fields:
        drive_by_fields(game.root)
    monkeypatch.chdir(game.root)
    settings = {
        "scene": "arena",
        "character": "third_person.tscn",
        "godot_bin": game.godot_bin,
        "num_envs": 2,
        "godot.task.layout": "navigation",
    }
    with opened(episodes=6, **settings) as (scene, _):
        own = play(scene, steering().reference(), 6, 0, 90)
        ship(game, scene.about)
    assert own.success.mean() > 0.8

    # Its own navigator, which the game has sent off, must stand back.
    game.write("sent.gd", 'extends "my ai/navigator.gd"\nfunc _ready():\n    set_target(Vector3())\n')
    resource, script = (
        ('[ext_resource path="res://sent.gd" type="Script" id=9]', "ExtResource( 9 )")
        if engine == "godot3"
        else ('[ext_resource path="res://sent.gd" type="Script" id="9"]', 'ExtResource("9")')
    )
    game.edit("third_person.tscn", "[ext_resource ", f"{resource}\n[ext_resource ")
    game.append("third_person.tscn", f'\n[node name="Sent" type="Spatial" parent="."]\nscript = {script}\n')
    with opened(game.root / "my ai", episodes=6, **settings) as (scene, idle):
        shipped = play(scene, idle, 6, 0, 90)
    assert shipped.success.tolist() == own.success.tolist()
    np.testing.assert_allclose(shipped.lengths, own.lengths, atol=1)

    if by_fields:
        edit(game.root / "my ai/character.gd", "rotated(Vector3.UP, yaw)", "rotated(Vector3.UP, -yaw)")
        with opened(game.root / "my ai", episodes=6, **settings) as (scene, idle):
            assert play(scene, idle, 6, 0, 90).success.mean() < 0.5


def test_the_pretrained_pilot_takes_a_character_through_the_maze(tmp_path, monkeypatch, cli):
    game = CharacterGame(tmp_path / "game", "godot4")
    game.adapt()
    drive_by_fields(game.root)
    monkeypatch.chdir(game.root)
    flags = f"--scene maze --character third_person.tscn --godot-bin {game.godot_bin}"
    cli(f"export --model pretrained --format gdscript --out ai {flags}")
    assert cli(f"eval --model ai --episodes 10 --no-baselines --json {flags}").json["success_rate"] >= 0.7


@pytest.fixture(scope="module", params=["godot3", "godot4"])
def played(request, tmp_path_factory):
    """In a project that makes errors of warnings."""
    game = CharacterGame(tmp_path_factory.mktemp("game") / "mój gra's", request.param)
    engine, project = find_engine(None, game.godot_bin), find_project(game.root)
    character = {"adapter": game.character.adapter, "gait": asdict(GAIT)}
    pilot = PilotSettings(walk_speed=GAIT.walk_speed, sprint_speed=GAIT.sprint_speed)
    body = asdict(make_body(pilot))
    ship(game, {"character": character, "pilot": pilot.model_dump(), "body": body, "goal_radius": 1.0})
    own = Path(__file__).with_name("character_game.gd").read_text("utf-8")
    scripts = {
        "game.gd": f"extends Node\n{own}{DIALECT[engine.major]}",
        "third_person_anna.gd": game.adapt(),
        "third_person.gd": (game.root / "third_person.gd").read_text(),
    }
    for name, text in scripts.items():
        (game.root / name).write_bytes(marked(text, engine.major, project))
    game.write("game.tscn", GAME)
    main = '[application]\nconfig/name="Game"\nrun/main_scene="res://game.tscn"\n'
    game.append("project.godot", strict_settings(engine.major) + main)
    report, output = run_game(engine, game.root)
    return report | {"output": output}


def test_it_reaches_a_target_and_gives_up_on_another(played):
    assert played["events"] == ["target_reached", "gave_up"]
    assert np.hypot(*np.subtract(played["arrived"], (8, 6))) < 1.5
    assert played["speed"] == pytest.approx(7, abs=0.1)
    assert played["on_floor"]


def test_it_holds_actions_only_while_it_steers(played):
    held = played["held"]
    assert held["going"] == held["resumed"] == held["again"] == ["move_forward", "sprint"]
    assert held["arrived"] == held["paused"] == held["stopped"] == held["gave_up"] == held["freed"] == []
    assert held["by_hand"] == ["move_back"]


def test_one_with_no_body_says_so_once(played):
    assert played["output"].count("anna: ") == played["output"].count("Stray has no character body") == 1


def test_a_bundled_level_takes_the_characters_budget():
    def budget(**settings):
        return configure(make_request(Registry(), {"scene": "maze", **settings})).run.timesteps

    assert budget(character="player.tscn") == 100_000
    assert budget(character="player.tscn", engine="twin") == budget() == 3_000_000
