"""A faulty script is named before any training."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anna.core.errors import FaultySceneError, SceneLostError
from anna.godot.bridge.wire import ProtocolError
from anna.plugins.godot.agents.agent_spec import AgentSpec
from anna.plugins.godot.agents.frames import Frames
from tests.plugins.godot.agents.games import AGENT, PLAIN, Game

ACT = "add_reward(action.move * delta)"
SOME_ERROR = 'get_node_or_null("Nothing").queue_free()'
FAULTS = {
    "size": ("[0.5, 1]", "Vector3()", "observe() returned 3 number(s) for 'x', where declare() says 2"),
    "NaN": ("[0.5, 1]", "[0.5, NAN]", "observe() returned NaN for 'x'[1], where a finite number is expected"),
    "name": ('{"x"', '{"y"', "observe() returned the names ["),
    "type": ("[0.5, 1]", '[0.5, "one"]', "observe() returned one for 'x', where numbers or vectors"),
    "missing": ("func reset", "func restart", "reset() is missing: `func reset()` is expected"),
    "arguments": (
        f"delta):\n    {ACT}",
        "d, e):\n    pass",
        "act() takes 3 argument(s), where `func act(action, delta)`",
    ),
    "reward": (ACT, "add_reward(INF)", "add_reward() was given infinity"),
    "option": ('sense_vector("x", 2)', 'sense_rays("r", get_parent(), {"rays": 3})', "the option 'rays'"),
    "no options": ('sense_vector("x", 2)', 'sense_rays("r", get_parent(), 3)', "options 3, where a dict"),
    "option's type": (
        'sense_vector("x", 2)',
        'sense_rays("r", get_parent(), {"groups": "coin"})',
        "the option 'groups' as 'coin', where an array is expected",
    ),
    "freed": (ACT, "queue_free()", "it left the scene"),
    "error": (ACT, SOME_ERROR, "res://agent.gd:13, agent 'Agent': act() failed: "),
    "error first": ('return {"x"', f'{SOME_ERROR}\n    return {{"x"', "observe() failed: "),
}
IN_THE_OTHERS = [("godot3.2", "error"), *(("godot4", fault) for fault in ("error", "arguments", "freed"))]


@pytest.mark.parametrize(("engine", "fault"), [*IN_THE_OTHERS, *(("godot3", fault) for fault in FAULTS)])
def test_starting_names_the_file_the_agent_the_method_and_what_was_expected(tmp_path, engine, fault):
    old, new, expected = FAULTS[fault]
    game = Game(tmp_path / "game", engine).write(PLAIN.replace(old, new))
    with pytest.raises(FaultySceneError) as raised, game.open(1, "train"):
        pass
    assert re.match(r"res://agent.gd(:\d+)?, agent 'Agent': ", raised.value.cause)
    assert expected in raised.value.cause


def test_an_observe_that_awaits_is_named(tmp_path):
    script = PLAIN.replace("return {", "await get_tree().physics_frame\n    return {")
    game = Game(tmp_path / "game", "godot4").write(script)
    with (
        pytest.raises(FaultySceneError, match=r"observe\(\) returned nothing.*waiting"),
        game.open(1, "train"),
    ):
        pass


def test_smoke_and_train_name_a_fault_and_leave_no_model(tmp_path, cli):
    game = Game(tmp_path / "game", "godot3").write(PLAIN.replace("[0.5, 1]", "[0.5]"))
    found = cli("smoke --json", *game.flags, code=1).json["findings"][-1]
    assert (found["subject"], found["status"]) == ("script", "problem")
    assert "observe() returned 1 number(s) for 'x'" in found["detail"]
    assert found["detail"] in cli("train", *game.flags, code=2).err
    assert not list(Path().rglob("*.zip"))


def test_a_script_that_does_not_parse_is_named(tmp_path, godot_bin):
    game = Game(tmp_path / "game", godot_bin.rpartition("/")[2]).write(PLAIN.replace("pass", "pass )"))
    with pytest.raises(FaultySceneError, match=r"res://agent.gd:9"), game.open():
        pass


def test_agents_of_one_scene_must_declare_alike(tmp_path):
    nodes = "".join(AGENT.format(name=name, parent=".") for name in ("Red", "Blue"))
    game = Game(tmp_path / "game", "godot3").write(PLAIN.replace('"move", 3', '"move", len(name)'), nodes)
    with (
        pytest.raises(FaultySceneError, match=r"'Blue': declare\(\) differs from that of 'Red'"),
        game.open(),
    ):
        pass


def test_errors_can_be_allowed_and_an_unread_parameter_is_named(tmp_path, caplog):
    game = Game(tmp_path / "game", "godot3").write(PLAIN.replace(ACT, SOME_ERROR))
    with game.open(1, "train", allow_script_errors=True, parameters={"sped": 2}):
        assert caplog.text.count("act() failed") == 1
        assert "has not read the parameter 'sped'" in caplog.text


def test_a_lost_game_comes_back_the_same_size(tmp_path):
    game = Game(tmp_path / "game", "godot3").write(PLAIN.replace(ACT, "if action.move: get_tree().quit()"))
    with game.open(2) as scene:
        scene.reset(0)
        with pytest.raises(SceneLostError, match="is_training"):
            for _ in range(2):
                scene.step(np.ones(2, int))
        scene.close()
        scene.start()
        assert scene.reset(0).obs.shape == (2, 2)


@given(
    st.binary(max_size=64)
    | st.lists(st.sampled_from([0, 1, 2, -1, np.nan]), max_size=12).map(lambda f: np.float32(f).tobytes())
)
def test_any_frame_is_a_step_or_a_named_error(frame):
    actions = [{"name": "a", "kind": "discrete", "size": 2}]
    interface = {"senses": [{"name": "x", "kind": "vector", "shape": [1]}], "actions": actions}
    agents = [{"node": "A", "script": "a.gd"}] * 2
    frames = Frames(AgentSpec(interface=interface, agents=agents, episode_seconds=0, tick_rate=60))
    try:
        step = frames.outcome(frame).step
    except (ProtocolError, FaultySceneError):
        return
    assert step.obs.shape == (2, 1)
    assert np.isfinite(step.reward).all()
