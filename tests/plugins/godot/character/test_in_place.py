"""A character's copies stand where the level's own instance did, with all that the level gave it."""

from contextlib import closing
from dataclasses import replace

import pytest

from anna.godot.bridge.characters import Character, Gait, start_character_games
from anna.godot.bridge.pilots import GodotPilots
from anna.nav.pilot import GROUNDED, HAZARD, X, Y, sense_width
from anna.plugins.godot.character.adapter import cached_adapter
from anna.plugins.godot.character.guess import guess
from anna.plugins.godot.character.measurement import measure_character
from tests.conftest import engine_path
from tests.godot.levels import BODY, SCENE, STAND, Sketch, place, play
from tests.godot.players import add_actions, add_area, add_player

CONTROLLER = """
    var stick = Input.get_vector("move_left", "move_right", "move_forward", "move_back")
    var wish = Vector3(stick.x, 0, stick.y).rotated(Vector3.UP, view.rotation.y) * speed * boost
    velocity = Vector3(wish.x, velocity.y, wish.z)
    if is_on_floor():
        jumps = 0
    if jumps < 2 and Input.is_action_just_pressed("jump"):
        velocity.y = 8
        jumps += 1
    velocity.y -= 20 * delta
"""
FOLLOWER = "var target\nfunc _process(_delta):\n    transform.origin = target.transform.origin"


@pytest.fixture(params=["godot3", "godot4"])
def sketch(request, tmp_path, monkeypatch):
    """The level sets the player's speed in its scene, and its boost and its view in a script."""
    monkeypatch.setenv("ANNA_CACHE_DIR", str(tmp_path / "cache"))
    player, level = (Sketch(tmp_path / "game", engine_path(request.param)) for _ in range(2))
    export = "@export" if level.engine.major == 4 else "export"
    members = f"{export} var speed = 1\nvar view\nvar boost = 1\nvar jumps = 0"
    add_player(player, CONTROLLER, members=members, has_floor=False)
    player.save_branch("Player", "player.tscn")
    add_actions(level)
    level.floor()
    level.instance("Player", "player.tscn", (0, 0, 0), speed=3)
    level.node("View", basis=[[0, 0, 1], [0, 1, 0], [-1, 0, 0]], code=FOLLOWER)
    level.node("View/Camera", "Camera")
    level.script(
        "func _ready():\n    $Player.view = $View\n    $Player.boost = 2\n    $View.target = $Player"
    )
    return level


def character_of(sketch):
    project = sketch.save()
    adapter = cached_adapter(guess(project, project.root / "player.tscn"), project.major)
    return Character(scene="res://player.tscn", adapter=adapter.as_posix(), level=SCENE)


def copies(sketch, level=None):
    gait, body = Gait(walk_speed=6, sprint_speed=6, turn_speed=240, lift=0), replace(BODY, air_jumps=1)
    (game,) = start_character_games(
        [sketch.launch()], character_of(sketch), body, gait, count=1, repeat=1, level=level
    )
    return closing(GodotPilots(game, 1, sense_width(body, level)))


def test_it_is_measured_with_its_levels_properties_and_references(sketch):
    pilot = measure_character(sketch.launch(), character_of(sketch)).pilot
    measured = [pilot[name] for name in ("walk_speed", "jump_height", "air_jumps")]
    assert measured == pytest.approx([6, 1.6, 1], rel=0.03)


def test_it_jumps_again_once_it_has_stopped_rising(sketch):
    with copies(sketch) as pilots:
        place(pilots, (0, 0, 0, 0))
        play(pilots, STAND, 3)
        flight = play(pilots, (0, 0, 0, 1), 70)[:, 0]
    assert flight[:, Y].max() == pytest.approx(3.05, abs=0.1)
    assert flight[[15, 45], GROUNDED].tolist() == [-1, 0]


def test_pads_teleporters_and_kill_zones_act_on_it_and_other_areas_do_not(sketch):
    add_area(sketch, "Pad", (5, 0.5, 0), "body.velocity.y = 15")
    add_area(sketch, "Portal", (10, 0.5, 0), "body.transform.origin = Vector3(-10, 0, 10)")
    add_area(sketch, "Lava", (15, 0.5, 0), "get_tree().reload_current_scene()")
    add_area(sketch, "Exit", (5, 0.5, 10), "get_tree().quit()", collision_mask=2**30 - 1)
    with copies(sketch, sketch.bake()) as pilots:

        def stand_at(x, z):
            place(pilots, (x, 0, z, 0))
            return play(pilots, STAND, 50)[:, 0]

        assert stand_at(5, 0)[:, Y].max() > 5
        assert stand_at(10, 0)[-1, X] == pytest.approx(-10, abs=0.05)
        assert stand_at(15, 0)[0, HAZARD]
        assert not stand_at(5, 10)[:, HAZARD].any()
