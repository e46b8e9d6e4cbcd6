"""Resets, endings and evaluation, against a mock that says exactly when each happens."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3 import PPO

from anna.core.errors import SceneLostError
from anna.training.evaluation.baselines import ConstantPolicy
from anna.training.evaluation.episodes import play
from tests.plugins.godot.godot_rl.games import EYE_SPACE, STEER, Mock, framed

STILL = ConstantPolicy(np.float32([[0]]))


def stepped(scene, count):
    return [scene.step(np.zeros((scene.rows, 1), np.float32)) for _ in range(count)]


def test_what_leaks_past_a_reset_is_dropped_and_done_sends_no_reset():
    mock = Mock(lambda count: {"reward": [1 if count else 99], "done": [True], "obs": [{"obs": [count, 0]}]})
    with mock.open() as scene:
        assert not scene.reset(0).ended.any()
        steps = stepped(scene, 2)
    assert [(step.reward[0], step.terminated[0], step.success) for step in steps] == [(1, True, None)] * 2
    assert mock.heard[0] == {"type": "handshake", "major_version": "0", "minor_version": "7"}
    assert (
        " ".join(each["type"] for each in mock.heard[1:]) == "env_info call reset action action action close"
    )


def test_the_optional_keys_of_info_are_honoured():
    infos = [
        {"TimeLimit.truncated": True, "terminal_observation": {"obs": [7, 7]}, "coins": 3, "word": "x"},
        {"TimeLimit.truncated": True},
        {"is_success": True},
    ]
    mock = Mock(lambda n: {"obs": [{"obs": [n, n]}] * 3, "done": [n == 2] * 3, "info": infos}, agents=3)
    with mock.open() as scene:
        scene.reset(0)
        before, step, after = stepped(scene, 3)
    assert (step.truncated.tolist(), step.terminated.tolist()) == ([True, True, False], [False, False, True])
    assert (step.final_obs[:2, 0].tolist(), step.obs[:, 0].tolist()) == ([7, 1], [2, 2, 2])
    assert (before.success, step.success.tolist(), after.success.any()) == (None, [False, False, True], False)
    assert (list(step.metrics), step.metrics["coins"][0]) == (["coins"], 3)


def test_an_evaluation_counts_whole_episodes_and_does_not_favour_short_ones():
    def step(count):
        return {"done": [count % 2 == 0, count % 10 == 3]}

    with Mock(step, agents=2).open() as scene:
        assert sorted(play(scene, STILL, 5, 0).returns) == [2, 2, 2, 10, 10]
        assert sorted(play(scene, STILL, 4, 0, max_steps=7).lengths) == [2, 2, 7, 7]


def test_episodes_that_never_end_are_cut_with_a_word(caplog):
    with Mock().open(**{"godot.godot_rl.episode_ticks": 36}) as scene:
        scene.reset(0)
        steps = stepped(scene, 12)
    assert [index for index, step in enumerate(steps) if step.truncated[0]] == [2, 6, 11]  # 4.5 steps apart
    assert not any(step.terminated[0] for step in steps)
    assert caplog.text.count("36 ticks with no `done`") == 1


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"", "stalled"),
        (framed(b"{oops"), "not JSON"),
        (b"\xff\xff\xff\xff", "over the limit"),
        ({"type": "reset"}, "'reset' came where 'step' was due"),
        ({"reward": [1, 2]}, "'reward' is not a list with an entry for each"),
    ],
)
def test_a_game_that_breaks_the_protocol_is_lost_and_can_be_started_again(answer, words):
    with Mock(lambda count: answer if count == 1 else {}).open(**{"godot.ready_timeout_sec": 2}) as scene:
        scene.reset(0)
        with pytest.raises(SceneLostError, match=words):
            stepped(scene, 1)
        scene.close()
        scene.start()
        assert scene.reset(0).obs.shape == (1, 2)


def test_a_nan_is_named_by_smoke(cli):
    broken = framed(b'{"type":"step","obs":[{"obs":[0,1]}],"reward":[-nan],"done":[false]}')
    with Mock(lambda count: broken) as mock:
        assert "Agent 0: get_reward() returned NaN" in cli("smoke", *mock.flags, code=None).out


@pytest.mark.parametrize("acted", [spaces.Box(-1, 1, (1,)), spaces.Discrete(3), spaces.MultiDiscrete([3])])
def test_a_model_of_the_reference_trainer_sees_what_it_saw_there(cli, acted):
    declared = STEER if isinstance(acted, spaces.Box) else {"gear": {"action_type": "discrete", "size": 3}}

    class Theirs(gymnasium.Env):
        observation_space = spaces.Dict({"obs": spaces.Box(-1, 1, (2,))})
        action_space = acted

    PPO("MultiInputPolicy", Theirs()).save("theirs.zip")
    with Mock(lambda count: {"done": [count % 3 == 0]}, action_space=declared) as mock:
        line = "eval --model theirs.zip --episodes 2 --no-baselines --json"
        played = cli(line, *mock.flags)
    assert played.json["mean_return"] == 3
    assert "cannot seed" in played.err


@pytest.mark.parametrize("steer", [{}, {"steer": {"action_type": "continuous", "size": 2}}])
def test_the_onnx_layout_acts_as_the_model_on_the_bytes_that_the_game_sends(cli, steer):
    onnxruntime = pytest.importorskip("onnxruntime")
    picture = np.random.default_rng(0).integers(0, 256, (36, 40, 3), np.uint8)
    acted = {"gear": {"action_type": "discrete", "size": 3}} | steer
    obs = {"eye_2d": picture.tobytes().hex(), "obs": [0.5, -1]}
    game = {"obs": obs, "observation_space": EYE_SPACE, "action_space": acted}
    with Mock(lambda count: {"done": [count % 3 == 0]}, **game) as mock:
        cli("train --timesteps 32 --model-out m.zip", *mock.flags)
        cli("eval --model m.zip --episodes 1 --no-baselines", *mock.flags)
    played = [each["action"][0] for each in mock.heard if each["type"] == "action"][-1]
    cli("export --model m.zip --format onnx --layout godot-rl --out m.onnx")
    inputs = {"eye_2d": picture.reshape(1, -1), "obs": [[0.5, -1]], "state_ins": [0]}
    session = onnxruntime.InferenceSession(Path("m.onnx"))
    (output,), _ = session.run(None, {name: np.float32(each) for name, each in inputs.items()})
    assert (len(output), output[:3].argmax()) == (7 if steer else 3, played["gear"])
    assert output[:3].max() > 0.9  # the plugin's search for the best begins at 0
    np.testing.assert_allclose(output[3:5], played.get("steer", []), atol=1e-5)
