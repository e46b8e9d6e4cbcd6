"""The bake finds out what trigger areas do by putting the level's own player into them."""

import pytest

from anna.nav.levels.actors import Kind
from tests.conftest import engine_path
from tests.godot.levels import Sketch
from tests.godot.players import WALKER, add_area, add_player

FALLS_OUT = "if transform.origin.y < -8:\n    get_tree().reload_current_scene()"
EMPTY_SCENE = '[gd_scene format=2]\n[node name="Screen" type="Node"]\n'


@pytest.fixture
def new(tmp_path):
    return Sketch(tmp_path / "game", engine_path("godot4"))


def found(level, kind):
    return {actor.name: actor.vector for actor in level.actors if actor.kind is kind}


def test_pads_teleporters_and_kill_zones_are_told_from_coins_and_exits(sketch):
    add_player(sketch, WALKER, FALLS_OUT)
    sketch.write("next.tscn", EMPTY_SCENE)
    sketch.write("game_over.tscn", EMPTY_SCENE)
    sketch.box("Roof", (4, 1, 4), (5, 4, 0))
    add_area(sketch, "Pad", (5, 0.5, 0), "body.velocity.y = 15")
    add_area(sketch, "Portal", (10, 0.5, 0), "body.transform.origin = Vector3(-10, 0.5, 10)")
    add_area(sketch, "Spikes", (5, 0.5, 5), "body.queue_free()")
    add_area(sketch, "Lava", (10, 0.5, 5), "get_tree().reload_current_scene()")
    add_area(sketch, "Pit", (30, -3, 0), "body.transform.origin = Vector3()")
    add_area(sketch, "Sea", (60, -3, 0), "body.transform.origin = Vector3(9, 0, 9)", size=(20, 1, 20))
    add_area(sketch, "Saw", (15, 0.5, 5), 'get_tree().change_scene("res://game_over.tscn")')
    add_area(sketch, "Exit", (15, 0.5, 0), 'get_tree().change_scene("res://next.tscn")')
    add_area(sketch, "CoinOverTheVoid", (30, -6, 10), "queue_free()")
    add_area(sketch, "CoinInTheDeep", (30, -20, 10), "queue_free()")
    level = sketch.bake()
    assert found(level, Kind.JUMP_PAD) == {"Pad": pytest.approx((0, 15, 0), abs=0.4)}
    assert found(level, Kind.TELEPORTER) == {"Portal": pytest.approx((-10, 0.5, 10), abs=0.1)}
    assert set(found(level, Kind.KILL_ZONE)) == {"Spikes", "Lava", "Pit", "Sea", "Saw"}
    assert (len(level.actors), level.not_imitated) == (7, ())


def test_a_hop_before_dying_is_no_jump_pad(new):
    add_player(new, WALKER, FALLS_OUT)
    hop = "body.velocity.y = {}\nawait get_tree().create_timer({}).timeout\n{}"
    add_area(new, "Thorns", (5, 0.5, 0), hop.format(12, 0.5, "get_tree().reload_current_scene()"))
    add_area(new, "Embers", (10, 0.5, 0), hop.format(6, 1.2, "get_tree().reload_current_scene()"))
    add_area(new, "Nettles", (15, 0.5, 0), hop.format(12, 0.5, "body.position = Vector3()"))
    add_area(new, "Wasps", (5, 0.5, 9), hop.format(6, 1.2, "body.position = Vector3()"))
    add_area(new, "Pad", (10, 0.5, 9), "body.velocity.y = 6")
    level = new.bake()
    assert set(found(level, Kind.KILL_ZONE)) == {"Thorns", "Embers", "Nettles", "Wasps"}
    assert (set(found(level, Kind.JUMP_PAD)), level.not_imitated) == ({"Pad"}, ())


def test_areas_of_one_scene_are_sampled_unless_they_are_set_up_differently(new):
    part = Sketch(new.root, engine_path("godot4"))
    add_area(
        part,
        "Pad",
        (0, 0.5, 0),
        'print("entered")\nif power:\n    body.velocity.y = power',
        members="@export var power = 0",
    )
    part.save_branch("Pad", "pad.tscn")
    add_player(new, WALKER)
    for number in range(12):
        new.instance(
            f"Pad{number}", "pad.tscn", (3 * number - 17, 0.5, 8), power={4: 10, 9: 20}.get(number, 0)
        )
    pads = found(new.bake(), Kind.JUMP_PAD)
    assert {name: vector[1] for name, vector in pads.items()} == pytest.approx(
        {"Pad4": 10, "Pad9": 20}, abs=0.4
    )
    assert (new.root.parent / "logs/godot-player-0.log").read_text().count("entered") == 4


def test_a_slanted_pad_throws_a_pilot_as_far_as_the_player(new):
    controller = """
        var wish = Input.get_axis("move_forward", "move_back") * 5
        velocity.z = move_toward(velocity.z, wish, (30 if is_on_floor() else 6) * delta)
        if is_on_floor() and Input.is_action_just_pressed("jump"):
            velocity.y = 8
        velocity.y -= 20 * delta
    """
    add_player(new, controller)
    add_area(new, "Pad", (5, 0.5, 0), "body.velocity = Vector3(0, 12, -10)")
    assert found(new.bake(), Kind.JUMP_PAD) == {"Pad": pytest.approx((0, 12, -10), abs=0.5)}


def test_a_checkpoint_does_not_turn_a_kill_plane_into_a_teleporter(new):
    new.write("progress.gd", "extends Node\nvar checkpoint = Vector3()\n")
    new.settings += '[autoload]\nProgress="*res://progress.gd"\n'
    add_player(new, WALKER)
    add_area(new, "Flag", (10, 0.5, 0), "Progress.checkpoint = position")
    add_area(new, "Plane", (0, -6, 0), "body.position = Progress.checkpoint", size=(200, 2, 200))
    level = new.bake()
    assert [(actor.name, actor.kind) for actor in level.actors] == [("Plane", Kind.KILL_ZONE)]
    assert level.kill_height == -5


def test_what_no_pilot_imitates_is_named(new):
    add_player(new, WALKER.replace("20 *", "gravity *"), FALLS_OUT, members="var gravity = 20")
    new.box("Trapdoor", (2, 1, 2), (30, -0.5, 0))
    add_area(new, "Trapdoor/Top", (0, 0.6, 0), "get_parent().collision_layer = 0", size=(2, 0.2, 2))
    lift = "var speed = 0\nfunc _physics_process(delta):\n    position.y += speed * delta"
    new.box("Lift", (2, 1, 2), (30, -0.5, 9), code=lift)
    add_area(new, "Lift/Deck", (0, 0.6, 0), "get_parent().speed = 2", size=(2, 0.2, 2))
    new.box("Door", (2, 3, 0.2), (5, 1.5, -5))
    new.box("Brick", (1, 1, 1), (10, 3, 0))
    new.box("Mill", (1, 1, 1), (-10, 3, 0), code="func _physics_process(delta):\n    position.y += delta")
    add_area(new, "Switch", (5, 0.5, 0), '$"../Door".position.y += 3')
    add_area(new, "Brick/Underside", (0, -0.55, 0), "get_parent().queue_free()", size=(0.8, 0.1, 0.8))
    add_area(new, "Moon", (15, 3, 0), "body.gravity = 5", size=(4, 6, 4))
    add_area(new, "Credits", (15, 0.5, 10), "get_tree().quit()")
    roams = "func _physics_process(delta):\n    position.z += delta"
    add_area(new, "Roomba", (-5, 0.5, 0), "body.velocity.y = 15", members=roams)
    add_area(new, "Pad", (-15, 0.5, 10), "body.velocity.y = 15")
    level = new.bake()
    assert set(level.not_imitated) == {
        "colliders that move or vanish when the player comes near: Brick, Door, Lift and 1 more",
        "areas that push the player or change its gravity: Moon",
        "jump pads and teleporters that travel: Roomba",
        "areas in which the game quit or hung: Credits",
    }
    assert [actor.name for actor in level.actors] == ["Pad"]


def test_areas_are_named_if_the_game_fails_before_any_is_tried(new):
    once = 'func _ready():\n    if Engine.has_meta("met"):\n        get_tree().quit()\n'
    add_player(new, WALKER, members=once + '    Engine.set_meta("met", true)')
    add_area(new, "Lava", (5, 0.5, 0), "body.queue_free()")
    assert new.bake().not_imitated == ("areas that anna did not get to try: Lava",)
