"""What counts as reaching an objective: its taking, and not a magnet's or a sensor's notice of the player."""

from contextlib import closing

import pytest

from anna.godot.tapes.replaying import open_game
from anna.godot.tapes.tape import Step, Stick, Tape
from tests.conftest import engine_path
from tests.godot.conftest import _leaves_no_process  # noqa: F401
from tests.godot.levels import Sketch
from tests.godot.levels_2d import Sketch2D
from tests.godot.players import WALKER, add_area, add_player
from tests.plugins.godot.playtest.games import area_2d

_PULLED = """
var puller
func _physics_process(_delta):
    if puller and puller.transform.origin.distance_to(transform.origin) < 1:
        queue_free()
"""


@pytest.mark.parametrize("godot", ["godot3.2", "godot4"])
def test_a_pickup_is_not_reached_by_coming_within_range_of_its_magnet(godot, tmp_path):
    sketch = Sketch(tmp_path / "game", engine_path(godot))
    add_player(sketch, WALKER)
    for name, inner, outer in (("Coin", "queue_free()", "pass"), ("Cherry", "pass", "get_parent().hide()")):
        part = Sketch(sketch.root, engine_path(godot))
        add_area(part, name, (0, 0, 0), inner, size=(0.5, 0.5, 0.5))
        add_area(part, f"{name}/{name}Range", (0, 0, 0), outer, size=(6, 6, 6))
        part.save_branch(name, f"{name}.tscn")
    sketch.instance("CoinAside", "Coin.tscn", (2, 0.5, -5))
    sketch.instance("CoinAhead", "Coin.tscn", (0, 0.5, -5))
    sketch.instance("CherryAside", "Cherry.tscn", (2, 0.5, -10))  # its outer area is what takes it
    for name, x in (("OrbAside", 2), ("OrbAhead", 0)):
        add_area(sketch, name, (x, 0.5, -15), "puller = body", size=(6, 6, 6), members=_PULLED)
    tape = Tape(scene="res://level.tscn", tick_rate=60, stick=Stick(forward="move_forward"), steps=())
    with closing(open_game(tape, sketch.launch())) as session:
        session.play([Step(220, (0, -1), ())])
    assert list(session.run.touched) == ["CoinAhead", "CherryAside", "OrbAhead"]


@pytest.fixture
def flat(tmp_path):
    flat = Sketch2D(tmp_path / "game", engine_path("godot4"))
    flat.room(-100, -900, 900, 0)
    flat.player(0, 0)
    return flat


def opened(flat):
    tape = Tape(
        scene="res://level.tscn",
        view="side",
        pixels=32,
        tick_rate=60,
        stick=Stick(right="ui_right"),
        steps=(),
    )
    return closing(open_game(tape, flat.launch()))


def test_a_pickup_is_not_reached_by_the_players_own_magnet(flat):
    listening = "func _ready():\n\tarea_entered.connect(_pull)\nfunc _pull(_area):\n\tpass\n"
    flat.box("Player/Magnet", -150, -150, 150, 150, "Area2D", code=listening)
    area_2d(flat, "High", 200, -120)
    area_2d(flat, "Low", 300, -16)
    with opened(flat) as session:
        session.play([Step(120, (1, 0), ())])
    assert list(session.run.touched) == ["Low"]


def test_a_tall_area_is_sought_where_it_meets_the_floor(flat):
    area_2d(flat, "Line", 200, -300, "pass", half=(8, 300))
    area_2d(flat, "Sunk", 300, 0, "pass", half=(8, 300))
    area_2d(flat, "Banner", 400, -500, "pass", half=(8, 100))
    with opened(flat) as session:
        session.play([Step(10, (0, 0), ())])
        heights = {each["name"]: 32 * each["position"][1] for each in session.ask("describe")["things"]}
    assert heights == pytest.approx({"Line": 16, "Sunk": 0, "Banner": 500}, abs=1)
