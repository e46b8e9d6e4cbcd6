"""The protocol's frames and their oddities, with no engine."""

import json
import socket
import struct
from contextlib import closing, suppress

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from anna.core.errors import FaultySceneError, InputError
from anna.godot.bridge.wire import ProtocolError
from anna.plugins.godot.godot_rl.agent_spec import AgentSpec
from anna.plugins.godot.godot_rl.frames import Frames
from anna.plugins.godot.godot_rl.wire import SyncWire, decoded
from tests.plugins.godot.godot_rl.games import BOX, STEER, framed

GEAR = {"gear": {"action_type": "discrete", "size": 3}}
EYE = {"eye_2d": {"space": "box", "size": [3, 2, 5]}}
DOOR = {"door": {"space": "discrete", "size": 3}}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["obs", "door", "size"]), inner)
    ),
    max_leaves=6,
)


def cast_of(observed=BOX, acted=STEER, agents=1, policy=None, **more):
    info = {"n_agents": agents, "observation_space": observed, "action_space": acted, **more}
    return AgentSpec.of(info, policy, "the game")


def seen(observed, value, **options):
    return Frames(cast_of(observed), 0, **options).observation([value], [0])


def test_frames_are_a_length_and_ascii_and_have_a_limit():
    near, far = socket.socketpair()
    with far, closing(SyncWire(near)) as wire:
        wire.send_message({"type": "reset"})
        assert far.recv(99) == b'\x10\x00\x00\x00{"type":"reset"}'
        wire.send_message({"é": 1})
        assert far.recv(99)[4:] == b'{"\\u00e9":1}'
        far.sendall(framed(b'{"caf\xe9":1}') + struct.pack("<I", 2**32 - 1))
        assert wire.receive_message() == {"café": 1}
        with pytest.raises(ProtocolError, match="over the limit"):
            wire.receive_message()


@given(st.lists(st.floats()), st.text('nainf-"\\, :'))
def test_numbers_that_are_not_finite_are_read_as_c_prints_them_and_text_stays(numbers, text):
    message = decoded(f'{{"text":{json.dumps(text)},"n":[{",".join(map(repr, numbers))}],"x":-nan}}'.encode())
    np.testing.assert_array_equal(message["n"], numbers)
    assert message["text"] == text


@given(st.binary(max_size=40) | st.text('{}[]",:\\nainf-1', max_size=20).map(str.encode))
def test_any_bytes_give_an_object_or_a_protocol_error(payload):
    with suppress(ProtocolError):
        assert isinstance(decoded(payload), dict)


@given(st.sampled_from(["obs", "reward", "done", "info", "entry", "door", "eye_2d"]), JSON)
def test_any_reply_fits_the_spaces_or_is_named_as_a_fault(key, value):
    frames = Frames(cast_of(BOX | DOOR | EYE), 0)
    entry = {"obs": value if key == "entry" else [0, 1]} | {"door": 2, "eye_2d": "00" * 30}
    entry |= {key: value} if key != "obs" else {}
    reply = {"obs": [entry], "reward": [1], "done": [True], key: [value]}
    with suppress(ProtocolError, FaultySceneError):
        outcome = frames.outcome(reply)
        assert frames.observation_space.contains({name: each[0] for name, each in outcome.obs.items()})
        assert np.isfinite(outcome.reward).all()


@given(st.sampled_from(["n_agents", "observation_space", "action_space", "agent_policy_names"]), JSON)
def test_any_description_gives_a_cast_or_an_input_error(key, value):
    with suppress(InputError):
        info = {"n_agents": 1, "observation_space": BOX, "action_space": STEER, key: value}
        assert AgentSpec.of(info, None, "the game").learners


def test_spaces_come_shared_or_by_agent_and_actions_travel_by_name():
    shared = cast_of(BOX, STEER | GEAR, agents=2)
    assert shared == cast_of([BOX] * 2, [STEER | GEAR] * 2, agents=2)
    decisions = Frames(shared, 0).decisions(np.float32([[0.4, -1, 0, 1], [-7, 1, 0, 0]]))
    assert json.dumps(decisions) == '[{"steer": [0.4], "gear": 2}, {"steer": [-1.0], "gear": 0}]'
    assert [action.name for action in cast_of(acted=GEAR | STEER).interface.actions] == ["gear", "steer"]
    assert cast_of(acted=GEAR).interface.action_space == spaces.Discrete(3)


def test_boxes_are_not_clipped_and_one_named_2d_need_not_be_an_image():
    observed = {"place_2d": {"space": "box", "size": [2, 1], "low": -1, "high": 1}} | DOOR
    assert seen(observed, {"place_2d": [[5], [True]], "door": 1.0, "extra": "x"}).tolist() == [
        [5, 1, 0, 1, 0]
    ]


def test_pixels_come_interleaved_in_both_eras():
    picture = np.arange(40, dtype=np.uint8).reshape(2, 5, 4)
    today = {"eye_2d": picture[..., :3].tobytes().hex()}
    np.testing.assert_array_equal(seen(EYE, today)["eye_2d"][0], picture.transpose(2, 0, 1)[:3])
    old = {"eye_2d": (picture / 255).astype("<f2").tobytes().hex()}
    declared = {"eye_2d": {"space": "box", "size": [5, 2, 4]}}
    np.testing.assert_array_equal(seen(declared, old)["eye_2d"][0], picture.transpose(2, 0, 1))
    scrambled = seen(EYE, today, as_reference=True)["eye_2d"][0]
    np.testing.assert_array_equal(scrambled, picture[..., :3].reshape(3, 2, 5))


@pytest.mark.parametrize(
    ("observed", "value", "words"),
    [
        (BOX, {"obs": [1, 2, 3]}, r"3 number\(s\) for 'obs', where its space says 2"),
        (BOX, {"obs": [1, float("nan")]}, r"NaN at \[1\] for 'obs'"),
        (BOX, {"obs": [1, 1e300]}, "infinity"),
        (BOX, {"obs": "(1, 2)"}, "a Vector2 travels as text"),
        (BOX, None, "no 'obs'"),
        (DOOR, {"door": 3}, "below 3"),
        (EYE, {"eye_2d": "00" * 41}, "41 bytes for 'eye_2d', where 5×2"),
        (EYE, {"eye_2d": [1]}, "no hex string"),
    ],
)
def test_a_bad_observation_is_named(observed, value, words):
    with pytest.raises(FaultySceneError, match=f"Agent 0: get_obs.*{words}"):
        seen(observed, value)


def test_each_policy_plays_its_agents_and_with_one_chosen_the_others_act_at_random():
    teams = {"acted": [GEAR, STEER, GEAR], "agents": 3, "agent_policy_names": ["thief", "guard", "thief"]}
    for policy, words in (("gaurd", "'guard'"), ("*", "differ in")):
        with pytest.raises(InputError, match=words):
            cast_of(**teams, policy=policy)
    both = Frames(cast_of(**teams), 0)
    actions = np.float32([[9, 0, 0, 1], [0.5, 9, 9, 9], [9, 0, 1, 0]])
    assert both.decisions(actions) == [{"gear": 2}, {"steer": [0.5]}, {"gear": 1}]
    obs = both.observation([{"obs": [at, 1]} for at in range(3)])
    assert (obs["policy"].tolist(), obs["thief/"].tolist()) == ([1, 0, 1], [[0, 1], [0, 0], [2, 1]])
    frames = Frames(cast_of(**teams, policy="guard"), 0)
    decisions = [frames.decisions(np.float32([[0.5]])) for _ in range(20)]
    assert {each[1]["steer"][0] for each in decisions} == {0.5}
    assert {each[2]["gear"] for each in decisions} == {0, 1, 2}
    reply = {"obs": [None, {"obs": [1, 2]}, None], "reward": [1, 2, 3], "done": [True, False, True]}
    assert (frames.outcome(reply).reward.tolist(), frames.outcome(reply).endings) == ([2], {})
    assert cast_of(agents=2, agent_policy_names=["a", "b"], policy="*").learners == (0, 1)


def test_a_kind_of_space_that_only_the_oldest_trainers_had_is_refused():
    with pytest.raises(FaultySceneError, match=r"observation_space\.0\.foes\.space"):
        cast_of({"foes": {"space": "repeated", "size": [2]}})
