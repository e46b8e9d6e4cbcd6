"""The navigator as a developer uses it: in a strict project's own scene, run from an exported pack."""

import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import anna
from anna.nav.episodes.body import RAY_COUNT
from anna.nav.episodes.controls import MOVES, Controls
from anna.nav.episodes.layout import NAVIGATION, WIDTHS, observation_space
from anna.nav.episodes.referee import Referee
from anna.nav.settings import PilotSettings
from anna.plugins.godot.export import exporter
from anna.plugins.godot.export.folder import marked
from tests.conftest import engine_path
from tests.godot.levels import Sketch
from tests.nav.levels import floor, level, rules_for
from tests.networks import Case, write
from tests.plugins.godot.export.games import DIALECT, export_pack, run_game, strict_settings

FOLDER = "my ai/żołnierz"
WIDTH = WIDTHS[NAVIGATION]

_random = np.random.default_rng(0)
SENSES = np.hstack([_random.normal(size=(50, 5)) * [40, 3, 40, 9, 8], _random.random((50, 2 + RAY_COUNT))])
GOALS, VELOCITIES = _random.normal(size=(50, 3)) * [40, 3, 40], _random.normal(size=(50, 3)) / 2
AXES = _random.uniform(-1, 1, (20, 4))


def steering():
    """Faces its goal and sprints, unless its knee ray sees something near."""
    moves, weight = list(MOVES), np.zeros((len(MOVES), WIDTH), np.float32)
    sine, cosine, knee = RAY_COUNT, RAY_COUNT + (WIDTH - RAY_COUNT - 6) // 2, 7
    weight[moves.index("sprint"), cosine] = 1
    weight[moves.index("turn left"), [sine, cosine]] = 4, -0.1
    weight[moves.index("turn right"), [sine, cosine]] = -4, -0.1
    bias = np.zeros(len(MOVES), np.float32)
    weight[moves.index("stand"), knee], bias[moves.index("stand")] = -20, -11  # within 0.9 m
    network = anna.FeedForward(trunk=(anna.Layer(weight, bias),), head=anna.Choices((len(MOVES),)))
    return Case(observation_space(NAVIGATION), spaces.Discrete(len(MOVES)), network)


def build_level(sketch):
    def navigator(path, at, script=f"{FOLDER}.gd", **properties):
        sketch.node(path, at=at, group="navigators", script=sketch._refer(script, "Script"), **properties)

    sketch.floor()
    sketch.box("Safe", (2, 4, 2), (15, 2, 15))
    sketch.node("Tilted", at=(1, 2, 3), basis=[[0, 0, 1], [0, 1, 0], [-1, 0, 0]])
    sketch.node("Flag", at=(-18, 2.5, 18))
    sketch.node("Doomed", at=(18, 0, -18))
    sketch.character("Prey", (5, 0, 8))
    navigator("Patrol", (0, 0, 0))
    navigator("Tilted/Nested", (0, -2, 0))
    navigator("Hunter", (-5, 0, 12), basis=np.eye(3) * 1.25)
    sketch.character("Hunter/Body", (0, 0, 0))
    navigator("Walled", (15, 0, 10))
    navigator("Orphan", (18, 0, 5))
    navigator("Stopped", (0, 0, -2))
    navigator("Darter", (-12, 0, 5))
    navigator("Nagged", (-15, 0, -15))
    navigator("Subclassed", (-18, 0, 8), "guard.gd", target_path='NodePath("../Flag")')


@pytest.fixture(scope="module", params=["godot3.2", "godot3", "godot4"])
def report(request, tmp_path_factory, arena_model):
    folder = tmp_path_factory.mktemp("game")
    sketch = Sketch(folder / "mój projekt's", engine_path(request.param))
    major = sketch.engine.major
    rate = "fps" if major == 3 else "ticks_per_second"
    sketch.settings += f"common/physics_{rate}={45 if request.param == 'godot3' else 60}\n"
    sketch.settings += strict_settings(major)
    sketch.settings += '[application]\nconfig/name="Game"\nrun/main_scene="res://level.tscn"\n'
    build_level(sketch)
    sketch.script("")
    project = sketch.save()

    asked = {"rows": [[each.tolist() for each in row] for row in zip(SENSES, GOALS, VELOCITIES, strict=True)]}
    asked["actions"] = [*range(len(MOVES)), *AXES.tolist()]
    scripts = {
        "level.gd": f"extends Node\nconst ASKED = {json.dumps(asked)}\n"
        f"{Path(__file__).with_name('game.gd').read_text('utf-8')}\n{DIALECT[major]}",
        "guard.gd": f'extends "{FOLDER}.gd"\nvar ticks = 0\nfunc _ready(): pass\n'
        "func _physics_process(_delta): ticks += 1\n",
        "namesake.gd": "extends Node\nclass_name Pilot\n",
    }
    for name, text in scripts.items():
        (project.root / name).write_bytes(marked(text, major, project))
    manifest = anna.load(arena_model).manifest.model_dump(mode="json") | {"sample_actions": False}
    write(exporter.export(steering().job(project.root / f"{FOLDER}.gd", **manifest)))

    pack = export_pack(sketch.engine, project.root)
    assert str(arena_model.parent).encode() not in pack.read_bytes()
    report, output = run_game(sketch.engine, pack)
    assert "the observation must hold 46 numbers, not 2" in output
    return report


def is_near(report, name, x, z, within=1.0):
    feet = report["feet"][name]
    return np.hypot(feet[0] - x, feet[2] - z) <= within and abs(feet[1]) < 0.06


def test_the_observation_and_the_controls_are_those_of_training(report):
    rules = rules_for(level(floor()))
    referee = Referee(rules, len(SENSES))
    referee.episodes["goal_point"] = GOALS
    referee.episodes["feet"] = SENSES[:, :3] - VELOCITIES * rules.sprint_speed * rules.step_seconds
    referee.judge(SENSES, np.ones(len(SENSES), bool))
    np.testing.assert_allclose(report["observations"], referee.obs, atol=2e-5)
    moves = Controls(PilotSettings())(np.arange(len(MOVES)))
    axes = Controls(PilotSettings(controls="continuous"))(AXES)
    np.testing.assert_allclose(report["controls"], np.vstack([moves, axes]), atol=2e-5)


def test_it_goes_from_point_to_point_at_its_trained_speed(report):
    assert report["events"]["Patrol"] == ["target_reached"] * 2
    assert is_near(report, "Patrol", 10, 0)
    assert report["speed"] == pytest.approx(9, abs=0.1)
    assert is_near(report, "Nested", 10, -12)
    assert is_near(report, "Nagged", -15, -5, 1.2)


def test_passing_through_a_target_between_two_decisions_counts(report):
    assert report["events"]["Darter"] == ["target_reached"]


def test_it_follows_a_moving_body_without_tripping_over_its_own(report):
    assert report["events"]["Hunter"][:2] == ["target_reached"] * 2
    assert is_near(report, "Hunter", 5, -4, 1.6)
    assert report["scale"] == pytest.approx(1.25)


def test_it_gives_up_on_a_target_beyond_a_wall_and_on_one_that_is_freed(report):
    assert report["events"]["Walled"] == report["events"]["Orphan"] == ["gave_up"]
    assert is_near(report, "Walled", 15, 15, 2)


def test_a_stopped_one_goes_on_from_where_the_game_puts_it(report):
    assert report["events"]["Stopped"] == []
    assert is_near(report, "Stopped", 3, 0, 0.01)


def test_a_script_that_extends_it_keeps_it_going_to_the_floor_below_its_target(report):
    assert report["events"]["Subclassed"] == ["target_reached"]
    assert is_near(report, "Subclassed", -18, 18)
    assert report["own"] > 500


def test_an_observation_that_does_not_fit_gives_no_action(report):
    assert report["misfit"] is None
