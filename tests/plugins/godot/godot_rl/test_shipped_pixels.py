"""The exported node reads an image as training did, in the form that each era sends."""

from pathlib import Path

import numpy as np
import pytest

from anna.training.models import rehearsal
from tests.plugins.godot.godot_rl.games import Game, Mock
from tests.plugins.godot.godot_rl.test_games import SCORER, shipped

ACTED = {"push": {"action_type": "continuous", "size": 1}, "name": {"action_type": "discrete", "size": 3}}


def test_it_acts_as_the_model_does(cli, godot_bin, monkeypatch):
    monkeypatch.setattr(rehearsal, "OBSERVATIONS", 2)  # the export's own check is slow on images
    random, is_old = np.random.default_rng(0), Path(godot_bin).name == "godot3"
    count = 36 * 40 * 4
    picture = random.uniform(-0.2, 1.2, count).astype("<f2").tobytes() if is_old else random.bytes(count)
    observed = {"eye_2d": {"space": "box", "size": [40, 36, 4] if is_old else [3, 36, 40]}}
    told = {"obs": {"eye_2d": picture.hex()}, "observation_space": observed, "action_space": ACTED}
    with Mock(lambda count: {"done": [count % 3 == 0]}, **told) as mock:
        cli("train --timesteps 32 --model-out m.zip", *mock.flags)
        cli("eval --model m.zip --episodes 1 --no-baselines", *mock.flags)
    played = [each["action"][0] for each in mock.heard if each["type"] == "action"][-1]
    script = f'func get_obs():\n\treturn {{"eye_2d": "{picture.hex()}"}}\n'
    script += SCORER.format("ticks_played == 2", "action.push[0]")
    pushes = shipped(cli, Game(godot_bin), "m.zip", script, agents=1)
    assert pushes == pytest.approx(played["push"], abs=2e-5)
