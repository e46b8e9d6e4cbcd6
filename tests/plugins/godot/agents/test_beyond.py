"""Grids, ranges, masks, memory, several policies, teams and recordings, in the real engine."""

import _thread
import json
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import anna
from anna.godot.engines import find_engine
from anna.plugins.godot.export import exporter
from anna.plugins.godot.export.engine_policy import engine_policy
from anna.toolkit.playing import ConstantPolicy
from tests.conftest import engine_path
from tests.godot.test_window import display  # noqa: F401
from tests.networks import Case, layer, write
from tests.plugins.godot.agents.games import AGENT, PLAIN, SMALL_AND_PLAIN, SQUARE, Game
from tests.plugins.godot.export.games import opened
from tests.plugins.godot.export.test_brain import rewards

TWO = AGENT.format(name="Fox", parent=".") + AGENT.format(name="Hen", parent=".")
GRID = """
func declare():
    var eye = get_node("../Eye")
    var options = {"columns": 3, "rows": 3, "cell": 10, "groups": ["coin"], "areas": true, "mask": 5}
    sense_grid("fixed", eye, options)
    options["turns"] = true
    sense_grid("turned", eye, options)
    action_discrete("move", 2)
func reset():
    pass
func act(_action, _delta):
    pass
"""
# The fox has a camera and the hen a mask, so that neither's numbers lie where the other's do.
FARM = """
var seen = 0.0
func declare():
    declare_policy(name.to_lower() + " / 1")
    sense_vector("seen", 1 if name == "Fox" else 3)
    action_discrete("gear", 3)
    if name == "Fox":
        action_continuous("push", 2)
        CAMERA
    episode_seconds = 0.2 if name == "Fox" else 0.35
    independent = true
func reset():
    seen = random.randf()
func observe():
    seen = fmod(seen + 0.37, 1.0)
    return {"seen": seen * 9 if name == "Fox" else [seen * 9, -4, seen]}
func allowed_actions():
    return {"gear": [seen < 0.5, true, seen > 0.3]}
func act(action, _delta):
    add_reward(action.gear + (100 * action.push[0] if name == "Fox" else 0))
"""
BOUT = """
var bid = 0
func declare():
    declare_team(name)
    sense_vector("x")
    action_discrete("bid", 3)
    independent = true
func reset():
    bid = -1
func observe():
    return {"x": float(name == "Fox")}
func scripted_action():
    return {"bid": 1}
func act(action, _delta):
    var other = get_node("../Hen" if name == "Fox" else "../Fox").bid
    if bid >= 0 and other >= 0:
        add_reward(bid - other)
        call("succeed" if bid > other else "fail")
    bid = action.bid
"""
KEYED = """
func declare():
    sense_vector("x")
    action_continuous("steer")
    action_discrete("gear", 3)
    episode_seconds = 0
func reset():
    pass
func observe():
    return {"x": 1}
func act(action, _delta):
    if action.gear == 2:
        succeed()
"""
HUMAN = """
func human_action():
    return {"steer": -Input.get_action_strength("ui_left"), "gear": 2 * int(Input.is_key_pressed(KEY_W))}
"""


def thing(name, kind, x, y, flat, more="", groups=""):
    where = f"Vector2( {x}, {y} )" if flat else f"Transform( 1, 0, 0, 0, 1, 0, 0, 0, 1, {x}, 0, {y} )"
    suffix, key = ("2D", "position") if flat else ("", "transform")
    return (
        f'[node name="{name}" type="{kind}{suffix}" parent="." {groups}]\n{key} = {where}\n{more}\n'
        f'[node name="Shape" type="CollisionShape{suffix}" parent="{name}"]\nshape = SubResource( 1 )\n'
    )


@pytest.mark.parametrize("flat", [True, False])
def test_a_grid_shows_what_is_in_each_cell(tmp_path, godot_bin, flat):
    half_turn = (
        "rotation = 3.14159" if flat else "transform = Transform( -1, 0, 0, 0, 1, 0, 0, 0, -1, 50, 0, 0 )"
    )
    nodes = (
        thing("Eye", "StaticBody", 50, 0, flat, half_turn)
        + thing("Wall", "StaticBody", 40, -10, flat)
        + thing("Coin", "Area", 60, 0, flat, "collision_layer = 4", 'groups=["coin"]')
        + thing("Ghost", "StaticBody", 50, 10, flat, "collision_layer = 2")
    )
    shape = f'[sub_resource type="{"CircleShape2D" if flat else "SphereShape"}" id=1]\nradius = 4.0'
    game = Game(tmp_path / "game", Path(godot_bin).name)
    game.write(GRID, nodes + AGENT.format(name="Agent", parent="."), shape, "Node2D" if flat else "Spatial")
    with game.open(1) as scene:
        fixed, turned = scene.reset(0).obs.reshape(2, 3, 3, 2)
    assert fixed[..., 0].tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 0]]
    assert np.argwhere(fixed[..., 1]).tolist() == [[1, 2]]
    assert turned.tolist() == fixed[::-1, ::-1].tolist()


def test_a_range_is_drawn_for_each_episode_and_shared_within_a_copy(tmp_path, godot_bin, cli):
    reading = 'return {"x": [parameter("grip", 0.5), parameter("foes", 1)]}'
    game = Game(tmp_path / "game", Path(godot_bin).name).write(
        PLAIN.replace('return {"x": [0.5, 1]}', reading), TWO
    )
    with game.open(8, **{"godot.ranges": {"grip": [0, 1], "foes": [2, 4]}}) as scene:
        seen = np.array([scene.reset(3).obs, *(scene.step(np.zeros(8, int)).obs for _ in range(71))])
        assert (scene.reset(3).obs == seen[0]).all()
    episodes = seen.reshape(6, 12, 4, 2, 2)
    assert (episodes == episodes[:, :1, :, :1]).all()
    assert len(np.unique(seen[..., 0])) == 24 and 0 <= seen[..., 0].min() < seen[..., 0].max() <= 1
    assert np.unique(seen[..., 1]).tolist() == [2, 3, 4]
    assert "lowest value comes first" in cli("smoke --set godot.ranges.grip=[2,1]", *game.flags, code=2).err


@pytest.mark.parametrize(
    ("engine", "camera"), [("godot3", ""), ("godot4", 'sense_camera("eye", get_parent())')], ids=["3", "4"]
)
def test_one_brain_plays_two_policies_with_masks_and_memory_as_python_does(tmp_path, cli, engine, camera):
    game = Game(tmp_path / "game", engine, SMALL_AND_PLAIN).write(
        FARM.replace("CAMERA", camera), SQUARE + TWO
    )
    line = "train --timesteps 64 --set memory=4 --set net_arch=[8] --set learning_rate=0.003 --json"
    model = cli(line, "--set", "agents_per_game=4", *game.flags).json["model"]
    agent = anna.load(model)
    assert list(agent.manifest.policies) == ["fox / 1", "hen / 1"]
    out = game.root / "my ai"
    checks = anna.export(model, "gdscript", out, godot_bin=game.engine).checks
    assert [check.policy for check in checks] == list(agent.manifest.policies)

    settings = {"scene": game.scene, "godot_bin": game.engine, "action_repeat": 4}
    with opened(**settings) as (scene, _):
        wanted = rewards(scene, agent._learner.policy(sample=False, seed=0))
    assert len(np.unique(wanted)) > 6
    with opened(out, **settings) as (scene, idle):
        np.testing.assert_allclose(rewards(scene, idle), wanted, atol=0.02)


def test_the_game_never_plays_a_closed_option_and_names_a_bad_mask(tmp_path, cli):
    masking = PLAIN + 'func allowed_actions():\n    return {"move": [false, true, false]}\n'
    game = Game(tmp_path / "game", "godot4").write(masking)
    with game.open() as scene:
        assert scene.reset(0).obs["action_mask"].tolist() == [[0, 1, 0]] * 3
        np.testing.assert_allclose(rewards(scene, ConstantPolicy(np.arange(3))), 1 / 60, rtol=1e-5)
    game.write(masking.replace("true, false]", "true]"))
    assert "where an array of 3 booleans is expected" in cli("smoke", *game.flags, code=None).out


def test_the_exported_policy_never_takes_a_masked_action():
    observed = spaces.Dict(action_mask=spaces.Box(0, 1, (3,)))
    network = anna.FeedForward(
        parts=(anna.Part(key="action_mask"),), trunk=(layer(3, 3),), head=anna.Choices((3,)), masked=True
    )
    case, godot = Case(observed, spaces.Discrete(3), network), engine_path("godot4")
    write(exporter.export(case.job("policy", "godot4", godot)))
    closed = np.arange(100_000) % 3
    with engine_policy(
        find_engine(None, godot), Path("policy/policy.gd"), observed, case.actions, sample=True
    ) as policy:
        taken = policy.act({"action_mask": 1 - np.eye(3)[closed]}, closed < 0)
    assert len(np.unique(3 * closed + taken)) == 6
    assert not (taken == closed).any()


def test_teams_learn_by_self_play_and_beat_a_script(tmp_path, cli):
    game = Game(tmp_path / "game", "godot4").write(BOUT, TWO)
    run = cli("train --timesteps 3k --action-repeat 1 --json --set agents_per_game=16", *game.flags).json
    assert run["training_means"]["elo"] > 1200
    cli("export --format gdscript --out game/ai --model", run["model"])
    line = "eval --episodes 8 --no-baselines --json --model game/ai --godot-bin"
    assert cli(line, game.engine).json["win_rate"] == 1


def test_a_script_is_recorded_as_one_and_a_changed_sense_is_named(tmp_path, cli):
    scripted = PLAIN + 'func scripted_action():\n    return {"move": 2}\n'
    game = Game(tmp_path / "game", "godot3").write(scripted)
    cli("record --scripted --episodes 3 --out play.jsonl", *game.flags)
    header, *steps = map(json.loads, Path("play.jsonl").read_text().splitlines())
    assert (header["played_by"], [step["action"] for step in steps]) == ("script", [2] * 9)
    game.write(scripted.replace('"x", 2', '"x", 3').replace("0.5, 1", "0, 0, 0"))
    refusal = cli("train --demos play.jsonl", *game.flags, code=2).err
    assert "its sense 'x' is 2 number(s), and the scene's is 3 number(s)" in refusal
    game.write(scripted.replace('{"move": 2}', '{"move": 3}'))
    assert "a whole number below 3" in cli("record --scripted --out more.jsonl", *game.flags, code=None).err
    assert "no display" in cli("record --out mine.jsonl", *game.flags, code=2).err


@pytest.mark.skipif(not shutil.which("xdotool"), reason="xdotool is not installed")
@pytest.mark.parametrize(
    ("engine", "script", "key_map"),
    [
        ("godot4", KEYED + HUMAN, ()),
        ("godot3-window", KEYED, ("--set", 'key_map={steer = ["ui_left", "D"], gear = ["", "S", "W"]}')),
    ],
    ids=["human_action", "key_map"],
)
def test_real_key_events_are_recorded(tmp_path, cli, request, engine, script, key_map):
    request.getfixturevalue("display")
    game = Game(tmp_path / "game", engine, SMALL_AND_PLAIN).write(script)
    out, over = Path("keys.jsonl"), threading.Event()

    def press():
        """Taps left until that shows in the file, which is written as play goes on, and then taps W."""
        for _ in range(200):
            key = "w" if out.exists() and out.stat().st_size else "Left"
            for line in ("search --onlyvisible --name . windowfocus", f"keydown {key} sleep 0.3 keyup {key}"):
                subprocess.run(["xdotool", *line.split()], check=False, capture_output=True)
            if over.wait(0.3):
                return
        _thread.interrupt_main()

    (keyboard := threading.Thread(target=press)).start()
    try:
        played = cli("record --episodes 1 --json --out", out, *key_map, *game.flags).json
    finally:
        over.set()
        keyboard.join()
    header, *steps = map(json.loads, out.read_text().splitlines())
    assert (header["played_by"], played["succeeded"]) == ("person", 1)
    assert (steps[0]["action"], steps[-1]["action"][1:]) == ([-1, 1, -1, -1], [-1, -1, 1])
