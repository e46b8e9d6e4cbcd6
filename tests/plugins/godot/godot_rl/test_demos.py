"""Demonstrations as Godot RL Agents' own recorder saves them."""

import json
from pathlib import Path

import pytest

from anna import InputError
from anna.plugins.godot.godot_rl.demos import read_demos
from tests.plugins.godot.godot_rl.games import Mock
from tests.plugins.godot.godot_rl.test_frames import BOX, DOOR, GEAR, STEER, cast_of

PATH = Path("demo.json")
EPISODES = [[[[0, 1], [2, 3], [4, 5]], [[0.5, 2], [-1, 0]]], [[[6, 7], [8, 9]], [[1, 1]]]]


def read(episodes=EPISODES, observed=BOX, acted=STEER | GEAR):
    PATH.write_text(json.dumps(episodes))
    return read_demos(PATH, cast_of(observed, acted).interface, as_reference=False)


def test_each_action_goes_with_the_observation_before_it():
    demos = read()
    assert (demos.obs[:, 0].tolist(), demos.starts.tolist()) == ([0, 2, 6], [True, False, True])
    assert demos.actions.tolist() == [[0.5, -1, -1, 1], [-1, 1, -1, -1], [1, -1, 1, -1]]
    assert read({"other": "JSON"}) is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"observed": BOX | DOOR}, "lacks the sense 'door'"),
        ({"observed": {"obs": {"space": "box", "size": [3]}}}, "the sense 'obs' is 2 number"),
        ({"acted": STEER}, "the action 'steer' is 2 number"),
        ({"acted": GEAR | STEER}, "the action 'gear' is not a choice of 3"),
        ({"episodes": []}, "holds no episode"),
    ],
)
def test_what_does_not_fit_is_named(change, words):
    with pytest.raises(InputError, match=words):
        read(**change)


def test_they_are_cloned(cli):
    PATH.write_text(json.dumps([[[[1, -1]] * 9, [[0.5]] * 8]]))
    with Mock(obs={"obs": [1, -1]}) as mock:
        cli(f"train --algo bc --timesteps 800 --demos {PATH} --model-out clone.zip", *mock.flags)
        cli("record --model clone.zip --out clone.jsonl --episodes 1 --max-steps 1", *mock.flags)
    assert mock.heard[-1 if mock.heard[-1]["type"] == "action" else -2]["action"][0][
        "steer"
    ] == pytest.approx([0.5], abs=0.05)
