"""The brain: under anna's judgement it acts as the Python policy does, and in a game as the game asks."""

from pathlib import Path

import numpy as np
import pytest

import anna
from anna.godot.bridge.interface import Interface
from anna.godot.engines import find_engine
from anna.godot.project import find_project
from anna.plugins.godot.export import exporter
from anna.plugins.godot.export.folder import marked
from anna.training.evaluation.baselines import ConstantPolicy
from tests.networks import Case, layer, write
from tests.plugins.godot.agents.conftest import _quick  # noqa: F401
from tests.plugins.godot.agents.games import AGENT, EXTENDS, SMALL_AND_PLAIN, SQUARE, Game
from tests.plugins.godot.export.games import DIALECT, edit, export_pack, opened, run_game, strict_settings

# Its reward tells every action apart, and observe() keeps count, so that a second call would show.
RICH = """
var mark
var looks = 0
func declare():
    mark = get_node("../Mark")
    sense_vector("where", 3)
    CAMERAS
    sense_rays("walls", mark, {"count": 3})
    sense_choice("side", 2)
    action_discrete("gear", 3)
    ACTION
    episode_seconds = 0.4
    independent = true
func reset():
    mark.position = Vector2(random.randf(), random.randf()) * 90
    looks = 0
func observe():
    looks += 1
    return {"where": [mark.position / 20 - Vector2(2, 2), sin(looks)], "side": looks % 2}
func act(action, _delta):
    var push = action.push if action.push is Array else [action.push, 0]
    mark.position += Vector2(push[0], push[1])
    add_reward(10 * action.gear + push[0] + 3 * push[1])
"""
CAMERAS = """sense_camera("up", get_parent(), {"width": 4, "height": 3})
    sense_camera("down", get_parent(), {"width": 2, "height": 5, "gray": true})"""
WALL = """[node name="Wall" type="StaticBody2D" parent="."]
position = Vector2( 200, 0 )
[node name="Shape" type="CollisionShape2D" parent="Wall"]
shape = SubResource( 1 )
"""
COUNTER = """
var action_name = "move"
var value = 1.0
var resets = 0
var acts = 0
var looks = 0
var age = 0
var move = null
func declare():
    add_to_group("agents")
    sense_vector("x")
    action_discrete(action_name, 3)
    episode_seconds = 0.1 if get_parent().name in ["Hurried", "Endless"] else 5.0
func reset():
    resets += 1
    age = 0
func observe():
    looks += 1
    return {"x": value}
func act(action, _delta):
    acts += 1
    age += 1
    move = action.move
    metrics["age"] = age
    if age >= 20:
        succeed()
"""
BRAIN = '[ext_resource path="res://my ai/brain.gd" type="Script" id=2]\n'
CAST = "Plain Hurried Endless Restarted Resting Renamed Broken Lonely Bereaved Doomed"


def ship(game, interface, network, **manifest):
    case = Case(interface.observation_space, interface.action_space, network)
    about = {"task": "agent", "interface": interface.model_dump(mode="json")}
    trained = {"about": about, "action_repeat": 3, "tick_rate": 60} | manifest
    write(exporter.export(case.job(game.root / "my ai", **trained)))
    return case


def ship_counter(game, **timing):
    """A policy that always plays 2."""
    interface = Interface(
        senses=[{"name": "x", "kind": "vector", "shape": [1]}],
        actions=[{"name": "move", "kind": "discrete", "size": 3}],
    )
    last = anna.Layer(np.float32([[0], [1], [2]]), np.zeros(3, np.float32))
    ship(game, interface, anna.FeedForward(trunk=(last,), head=anna.Choices((3,))), **timing)


def rewards(scene, policy):
    step, paid = scene.reset(5), []
    for _ in range(12):
        step = scene.step(policy.act(step.obs, step.ended))
        paid.append(step.reward)
    return np.array(paid)


@pytest.mark.parametrize(
    ("engine", "cameras", "action"),
    [
        ("godot3.2", "", 'action_discrete("push", 4)'),
        ("godot3-window", CAMERAS, 'action_continuous("push", 2)'),
        ("godot4", CAMERAS, 'action_continuous("push", 2)'),
    ],
    ids=["godot3.2", "godot3", "godot4"],
)
def test_it_takes_the_policys_every_action(tmp_path, engine, cameras, action):
    game = Game(tmp_path / "game", engine, SMALL_AND_PLAIN).write(
        RICH.replace("CAMERAS", cameras).replace("ACTION", action),
        SQUARE + WALL + AGENT.format(name="Agent", parent="."),
        '[sub_resource type="CircleShape2D" id=1]\nradius = 80.0',
    )
    settings = {"scene": game.scene, "godot_bin": game.engine, "action_repeat": 3}
    with opened(**settings) as (scene, _):
        interface = Interface.model_validate(scene.about["interface"])
        if cameras:
            parts = (*(anna.Part(key=key, scale=1 / 255) for key in ("down", "up")), anna.Part(key="vector"))
            head = anna.Values(low=-np.ones(5), high=np.ones(5))
            network = anna.FeedForward(parts=parts, trunk=(layer(5, 10 + 36 + 8),), head=head)
        else:
            network = anna.FeedForward(trunk=(layer(7, 8),), head=anna.Choices((3, 4)))
        wanted = rewards(scene, ship(game, interface, network).reference())
    assert len(np.unique(wanted)) > 3
    with opened(game.root / "my ai", **settings) as (scene, idle):
        np.testing.assert_allclose(rewards(scene, idle), wanted, atol=1e-3)


def test_it_stands_back_for_a_trainer_and_refuses_an_agent_that_has_changed(tmp_path):
    brain = '[node name="Brain" type="Node" parent="."]\nscript = ExtResource( 2 )\n'
    game = Game(tmp_path / "game", "godot3").write(
        COUNTER + "    add_reward(move)\n", brain + AGENT.format(name="Agent", parent="."), BRAIN
    )
    ship_counter(game, action_repeat=4)
    settings = {"scene": game.scene, "godot_bin": game.engine, "action_repeat": 4}
    with opened(**settings) as (scene, _):
        assert (rewards(scene, ConstantPolicy([np.int64(1)])) == 4).all()
    with opened(game.root / "my ai", **settings) as (scene, idle):
        assert (rewards(scene, idle) == 8).all()

    edit(game.root / "agent.gd", '"x"', '"y"')
    complaint = r"has the senses 'y' \(vector 1\), where the exported policy has 'x'"
    with pytest.raises(anna.FaultySceneError, match=complaint), opened(game.root / "my ai", **settings):
        pass


@pytest.fixture(scope="module", params=["godot3.2", "godot3", "godot4"])
def played(request, tmp_path_factory):
    """In a strict project. Godot 3.6 plays a pack, at twice the tick rate that the policy trained at."""
    major, is_packed = int(request.param[5]), request.param == "godot3"
    game = Game(tmp_path_factory.mktemp("game") / "mój gra's", request.param, strict_settings(major))
    nodes = "script = ExtResource( 3 )\n"
    for name in CAST.split():
        nodes += f'[node name="{name}" type="Node" parent="."]\n' + AGENT.format(name="Agent", parent=name)
        nodes += f'[node name="Brain" type="Node" parent="{name}"]\nscript = ExtResource( 2 )\n'
    nodes += AGENT.format(name="Twin", parent="Bereaved")
    game.write("", nodes, BRAIN + '[ext_resource path="res://game.gd" type="Script" id=3]')
    own = Path(__file__).with_name("brain_game.gd").read_text("utf-8")
    for name, text in {
        "agent.gd": EXTENDS + COUNTER,
        "game.gd": f"extends Node\n{own}{DIALECT[major]}",
    }.items():
        (game.root / name).write_bytes(marked(text, major, find_project(game.root)))
    timing = {"action_repeat": 2, "tick_rate": 30} if is_packed else {"action_repeat": 4}
    ship_counter(game, **timing)
    engine = find_engine(None, game.engine)
    report, output = run_game(engine, export_pack(engine, game.root) if is_packed else game.root)
    return report | {"output": output}


def test_it_plays_episode_after_episode(played):
    assert played["events"]["Plain"] == [[True, 20]] * 5
    assert played["events"]["Hurried"][:9] == [[False, 8]] * 9
    assert (played["agents"]["Plain"]["resets"], played["agents"]["Plain"]["move"]) == (6, 2)


def test_without_resets_an_agent_plays_on_at_the_trained_pace(played):
    endless = played["agents"]["Endless"]
    assert endless["resets"] == 0
    assert endless["acts"] > 110
    assert endless["looks"] == -(-endless["acts"] // 4)
    assert played["events"]["Endless"] == [[True, 20]]
    assert played["events"]["Restarted"] == [[True, 20]] * 2
    assert played["agents"]["Restarted"]["resets"] == 1


def test_it_rests_while_it_is_off_or_the_game_is_paused(played):
    before, after, is_driven = played["acts"]["resting"]
    assert (before, is_driven) == (after, False)
    assert played["agents"]["Resting"]["acts"] > after + 50
    assert len(set(played["acts"]["paused"])) == 1


def test_an_agent_may_be_freed(played):
    assert len(played["events"]["Bereaved"]) == 1 + 5
    assert len(played["events"]["Doomed"]) == 1


def test_what_it_cannot_play_is_named_once(played):
    errors = [
        "res://agent.gd, agent 'Agent': declare() has the actions 'hop' (discrete 3), where the exported "
        "policy has 'move' (discrete 3): train the agent and export it again.",
        "observe() returned NaN",
        "/root/Game/Lonely/Brain has no agent to play",
    ]
    assert [played["output"].count(error) for error in errors] == [1, 1, 1]
    assert played["output"].count("anna: ") == 3
    assert played["agents"]["Renamed"]["acts"] == played["agents"]["Broken"]["acts"] == 0
