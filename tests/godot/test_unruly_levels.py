"""Levels that were written to be played, not trained in."""

import pytest

from anna.core.errors import InputError
from anna.godot.process import MAX_LOG_BYTES
from anna.nav.pilot import GROUNDED, RAYS, Z
from tests.godot.levels import STAND, WALK, place, play

STEERED = """
func _physics_process(_delta):
    var _ahead = Input.get_action_strength("ui_up")
    move_and_slide(Vector3())
"""
WANDERING = """
func _physics_process(_delta):
    if Input.is_action_just_pressed("ui_accept"):
        move_and_slide(Vector3())
"""


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_player_and_ignored_nodes_are_removed_and_the_project_is_untouched(sketch):
    sketch.floor()
    sketch.character("Knight", (1, 0, 2), code=STEERED, collision_mask=5)
    sketch.node("Knight/Camera", "Camera")
    sketch.node("Score", "Label")
    sketch.character("Villager", (5, 0, -3), code=WANDERING)
    sketch.box("PlayerLift", (2, 4, 1), (10, 2, -3), "KinematicBody")
    sketch.box("Curtain", (2, 4, 1), (15, 2, -3), group="anna_ignore")
    sketch.node("Menu")
    sketch.node("Menu/Quitter", "Node", code="func _ready():\n    get_tree().quit()")
    sketch.save()
    before = snapshot(sketch.root)

    level = sketch.bake(["Menu/Q*"])
    with sketch.pilots(count=4, ignore=["Menu/Q*"]) as pilots:
        senses = place(pilots, (1, 0, 5, 0), (5, 0, 0, 0), (10, 0, 0, 0), (15, 0, 0, 0))

    assert set(level.removed) == {"Knight", "Curtain", "Menu/Quitter"}
    player = level.player
    assert (*player.feet, player.radius, player.height) == pytest.approx((1, 0, 2, 0.3, 1.6))
    assert player.collision_mask == 5
    assert (senses[:, RAYS] < 1).tolist() == [False, True, True, False]
    assert snapshot(sketch.root) == before


def test_a_script_that_misses_the_player_warns_once_and_cannot_fill_the_disk(sketch, caplog):
    sketch.floor()
    sketch.character("Player", (0, 0, 0))
    sketch.script("func _physics_process(_delta):\n    $Player.show()")
    with sketch.pilots(repeat=500) as pilots:
        place(pilots, (0, 0, 0, 0))
        assert play(pilots, STAND, 12)[-1, 0, GROUNDED]
    (warning,) = caplog.messages
    assert "failed at res://level.gd:3, and the game goes on" in warning
    (log,) = (sketch.root.parent / "logs").iterdir()
    assert MAX_LOG_BYTES < log.stat().st_size < 1.1 * MAX_LOG_BYTES


@pytest.mark.parametrize(
    "mischief",
    [
        "get_tree().paused = true",
        "Engine.time_scale = 0.1",
        "get_tree().reload_current_scene()",
        'get_tree().change_scene("res://menu.tscn")',
    ],
)
def test_the_level_stays_in_place_and_running(sketch, mischief):
    sketch.write("menu.tscn", '[gd_scene format=2]\n[node name="Menu" type="Node"]\n')
    sketch.floor()
    sketch.box(
        "Wall", (40, 4, 1), (0, 2, -9), code="func _physics_process(delta):\n    transform.origin.z += delta"
    )
    sketch.script(f"""
        var ticks = 0
        func _physics_process(_delta):
            ticks += 1
            if ticks % 10 == 0:
                {mischief}
    """)
    with sketch.pilots(repeat=30) as pilots:
        place(pilots, (0, 0, 0, 0))
        senses = play(pilots, STAND, 3)[:, 0]
    assert senses[:, GROUNDED].all()
    assert senses[1, RAYS] - senses[2, RAYS] == pytest.approx(0.05, abs=0.005)


def test_trigger_areas_never_see_a_pilot(sketch):
    sketch.floor()
    trapdoor = "func _physics_process(_delta):\n    if get_overlapping_bodies():\n        get_tree().quit()"
    sketch.box("Exit", (8, 1, 8), (0, 1.2, 0), "Area", code=trapdoor)
    with sketch.pilots() as pilots:
        place(pilots, (0, 0, 1, 0))
        assert play(pilots, WALK, 20)[-1, 0, Z] == pytest.approx(-1, abs=0.01)


def test_autoloads_run_and_the_seed_reaches_the_level(sketch):
    sketch.write("rules.gd", "extends Node\nvar gap = 4\nfunc _ready():\n    randomize()\n")
    sketch.settings += '[autoload]\nRules="*res://rules.gd"\n'
    shift = """
        func _ready():
            assert(get_tree().current_scene == owner)
            transform.origin.z = -Rules.gap - randf()
    """
    sketch.box("Wall", (40, 4, 1), (0, 2, 0), code=shift)
    gaps = []
    for seed in (1, 1, 2):
        with sketch.pilots(seed=seed) as pilots:
            gaps.append(place(pilots, (0, 0, 0, 0))[0, RAYS] * 10)
    assert 3.4 < gaps[0] == gaps[1] != gaps[2] < 4.6


def test_a_project_may_treat_warnings_as_errors(sketch):
    strict = ("untyped_declaration", "unsafe_method_access", "unsafe_property_access", "unsafe_call_argument")
    sketch.settings += "[debug]\ngdscript/warnings/treat_warnings_as_errors=true\n"
    sketch.settings += "".join(
        f"gdscript/warnings/{name}=2\n" for name in (*strict, "return_value_discarded")
    )
    sketch.floor()
    assert len(sketch.bake().triangles) == 12


def test_a_parse_error_is_bad_input(sketch):
    sketch.node("Door", code="func _ready(:\n    pass")
    with pytest.raises(InputError, match=r"(?s)level\.tscn.*Parse Error.*Door\.gd"):
        sketch.pilots()


def test_a_missing_part_is_bad_input(sketch):
    sketch.instance("Room", "gone.tscn", (0, 0, 0))
    with pytest.raises(InputError, match=r"gone\.tscn"):
        sketch.pilots()


def test_a_missing_or_mistaken_scene_is_bad_input(sketch):
    with pytest.raises(InputError, match="does not exist"):
        sketch.pilots(scene="res://nowhere.tscn")
    sketch.write("junk.tscn", "not a scene")
    with pytest.raises(InputError, match="cannot be loaded"):
        sketch.pilots(scene="res://junk.tscn")


def test_a_project_that_was_never_imported_says_how_to_import_it(sketch):
    sketch.write("rules.gd", "class_name Rules\nconst GAP = 4\n")
    sketch.script("var gap = Rules.GAP")
    with pytest.raises(InputError, match="anna preimport"):
        sketch.pilots()
