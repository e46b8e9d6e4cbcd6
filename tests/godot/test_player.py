"""The bake measures the level's own player, whatever kind of controller it has."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from anna.godot.baking.survey import survey
from anna.godot.player.fitting import accelerations
from anna.godot.player.study import with_player_studied
from anna.nav.episodes.body import make_body
from anna.nav.pilot import GROUNDED, Y
from anna.nav.settings import PilotSettings
from tests.conftest import engine_path
from tests.godot.levels import STAND, Sketch, place, play
from tests.godot.players import WALKER, add_actions, add_player


@pytest.fixture
def new(tmp_path):
    return Sketch(tmp_path / "game", engine_path("godot4"))


@pytest.fixture
def old(tmp_path):
    return Sketch(tmp_path / "game", engine_path("godot3"))


def assert_moves(level, **expected):
    assert level.unmeasured == ""
    assert {name: level.movement[name] for name in expected} == pytest.approx(expected, rel=0.05)


def test_a_player_is_measured_with_what_its_level_gives_it(sketch):
    sketch.node("View")
    sketch.script("func _ready():\n    $Player.view = $View\n    $Player.speed = 4")
    controller = """
        if Input.is_action_pressed("quit_run") or Input.is_action_pressed("reset"):
            get_tree().quit()
        if transform.origin.y < -8:
            get_tree().reload_current_scene()
        var stick = Input.get_action_strength("move_back") - Input.get_action_strength("move_forward")
        var wish = view.transform.basis.z * stick * (7 if Input.is_action_pressed("sprint") else speed)
        var level = Vector3(velocity.x, 0, velocity.z).move_toward(wish, (12 if is_on_floor() else 3) * delta)
        velocity = level + Vector3.UP * velocity.y
        if is_on_floor():
            jumps = 0
        if jumps < 2 and Input.is_action_just_pressed("jump"):
            velocity.y = 6 if jumps else 8
            jumps += 1
        velocity.y -= 20 * delta
    """
    add_player(sketch, controller, members="var view\nvar speed = 1\nvar jumps = 0")
    level = sketch.bake()
    assert_moves(level, walk_speed=4, sprint_speed=7, acceleration=12, air_control=0.25)
    assert_moves(level, gravity=20, jump_height=1.6, air_jumps=1, air_jump_height=0.9)
    assert "turn_speed" not in level.movement
    assert level.kill_height == pytest.approx(-8, abs=0.4)
    assert sketch.bake().movement == level.movement  # from the cache


def test_a_pilot_matches_the_full_held_jump_of_a_player_that_falls_faster_than_it_rises(new):
    controller = """
        velocity.z = Input.get_axis("ui_up", "ui_down") * 5
        if is_on_floor() and Input.is_action_just_pressed("ui_accept"):
            velocity.y = 6.1
        velocity.y -= (12 if velocity.y > 0 and Input.is_action_pressed("ui_accept") else 48) * delta
    """
    add_player(new, controller, actions=())
    level = new.bake()
    assert_moves(level, walk_speed=5, sprint_speed=5, acceleration=0, air_control=1, air_jumps=0)
    assert level.kill_height is None
    with new.pilots(body=make_body(PilotSettings(**level.movement), level.player)) as pilots:
        place(pilots, (0, 0, 0, 0))
        play(pilots, (0, 0, 0, 1))
        flight = play(pilots, STAND, 60)[:, 0]
    assert flight[:, Y].max() == pytest.approx(1.5, rel=0.02)
    assert (flight[:, GROUNDED].argmax() + 2) / 60 == pytest.approx(0.5 + 0.25, abs=0.03)


def test_an_air_jump_that_needs_the_player_to_be_moving_is_found(new):
    flip = """
        can_flip = can_flip or is_on_floor()
        if Input.is_action_just_pressed("jump") and not is_on_floor() and can_flip and stick:
            can_flip = false
            velocity.y = 6
    """
    add_player(new, WALKER, flip, members="var can_flip = false")
    assert_moves(new.bake(), jump_height=1.7, air_jumps=1, air_jump_height=1.0)


def test_tank_controls_on_keys_that_are_read_directly(sketch):
    controller = """
        rotate_y((int(Input.is_key_pressed(KEY_A)) - int(Input.is_key_pressed(KEY_D))) * PI / 2 * delta)
        var ahead = -transform.basis.z * (3 if Input.is_key_pressed(KEY_W) else 0)
        velocity = Vector3(ahead.x, velocity.y - 18 * delta, ahead.z)
    """
    jump = f"""
        func _input(event):
            if event is InputEventKey and event.pressed and is_on_floor():
                if event.{"scancode" if sketch.engine.major == 3 else "keycode"} == KEY_SPACE:
                    velocity.y = 6
    """
    add_player(sketch, controller, members=jump, actions=())
    sketch.node(
        "Quit", "Button", code="func _ready():\n    grab_focus()\nfunc _pressed():\n    get_tree().quit()"
    )
    assert_moves(sketch.bake(), turn_speed=90, walk_speed=3, jump_height=1, gravity=18, max_slope=46)


def test_states_that_hear_events_with_actions_that_the_level_names(new):
    add_player(new, "velocity.y -= 20 * delta", actions=("p2_up", "p2_jump", "p1_up"))
    state = """
        @export var ahead = "p1_up"
        @export var leap = &"p2_jump"
        var wish = 0
        func _unhandled_input(event):
            if event.is_action(ahead):
                wish = -6 * int(event.is_pressed())
            if event.is_action_pressed(leap) and get_parent().is_on_floor():
                get_parent().velocity.y = 8
        func _physics_process(_delta):
            if get_parent().is_on_floor():
                get_parent().velocity.z = wish
    """
    new.node("Player/State", "Node", code=state, ahead='"p2_up"')
    level = new.bake()
    assert_moves(level, walk_speed=6, jump_height=1.6, air_control=0)
    assert level.movement["acceleration"] >= 6 * 30


def test_steps_and_slopes(old):
    climb = """
        var lifted = transform.translated(Vector3.UP * 0.43)
        if stick and is_on_wall() and not test_move(lifted, Vector3.FORWARD * 0.3):
            transform = lifted.translated(Vector3.FORWARD * 0.3)
    """
    add_player(old, WALKER, climb)
    (old.root / "Player.gd").write_text(
        (old.root / "Player.gd").read_text().replace("UP)", "UP, true, 4, 0.62)")
    )
    assert_moves(old.bake(), step_height=0.4, max_slope=36)


def test_a_rigid_player_that_gathers_speed_slowly(new):
    add_actions(new)
    new.floor()
    push = """
        func _physics_process(_delta):
            apply_central_force(Vector3.FORWARD * 4 * Input.get_axis("move_back", "move_forward"))
    """
    slippery = new.shape("PhysicsMaterial", friction=0)
    ball = {"linear_damp_mode": 1, "linear_damp": 0.5, "physics_material_override": slippery}
    new.body("Player", new.shape("SphereShape", radius=0.5), "RigidBody", at=(0, 0.5, 0), code=push, **ball)
    level = new.bake()
    assert_moves(level, walk_speed=8, jump_height=0, acceleration=3.5)
    assert level.movement["gravity"] == pytest.approx(9.8, rel=0.2)
    assert level.movement["max_slope"] == 21  # its push holds it on 24°, though it can coast up steeper ramps


@pytest.mark.parametrize(
    ("controller", "said"),
    [
        (WALKER.replace("* 5", "* 0"), "it did not move when anna pressed move_forward"),
        (WALKER.replace("20 *", "0 *"), "it did not fall and come to rest on a floor"),
        (WALKER.replace("stick * 5", "5"), "it kept moving while anna pressed nothing"),
        (WALKER + '    if Input.is_action_pressed("jump"):\n        velocity.y = 3', "it flew upwards"),
        (WALKER + "    if stick:\n        get_tree().quit()", "the game quit or crashed"),
        (WALKER + "    if stick:\n        queue_free()", "the game removed it"),
        (WALKER + "    if stick:\n        $Gone.show()", "move_forward, and res://Player.gd:13 has an error"),
    ],
    ids=["still", "hovers", "runs", "flies", "quits", "dies", "fails"],
)
def test_a_player_that_cannot_be_measured_says_why(old, controller, said):
    add_player(old, controller)
    level = old.bake()
    assert (level.movement, len(level.triangles)) == ({}, 12)
    assert said in level.unmeasured


def test_a_player_that_is_slow_to_set_off_on_the_floor_alone():
    assert accelerations(np.full(45, 0.002), np.arange(45) / 12, 5, 60) == {
        "acceleration": 0,
        "air_control": 1,
    }


def test_a_game_with_no_actions(old):
    add_player(old, "velocity.y -= delta * 20", actions=())
    assert old.bake().unmeasured == "anna found no input action or key that moves it forward"


def test_a_game_that_hangs(old):
    add_player(old, WALKER, "while stick:\n    OS.delay_msec(10)")
    level = with_player_studied(survey(old.launch()), old.launch(step_timeout=1))
    assert level.unmeasured == "the game hung with the player in it"


def test_a_game_that_quits_is_not_said_to_hang_whatever_its_name(old):
    add_player(old, WALKER, "if stick:\n    get_tree().quit()")
    launch = old.launch()
    shutil.copy(launch.project.file(launch.scene), launch.project.file("res://within.tscn"))
    level = with_player_studied(survey(launch), replace(launch, scene="res://within.tscn"))
    assert level.unmeasured == "the game quit or crashed with the player in it"


def test_a_level_with_no_player_starts_no_further_game(old):
    old.floor()
    assert old.bake().unmeasured == ""
    assert not list((old.root.parent / "logs").glob("*player*"))
