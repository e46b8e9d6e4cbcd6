"""`anna smoke` names what is wrong with a scene."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import anna


class Flawed(gym.Env):
    observation_space = spaces.Dict({"eyes": spaces.Box(-1, 1, (3,))})
    action_space = spaces.Discrete(2)
    flaw = None
    resets = itertools.count()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=next(self.resets) if self.flaw == "unseeded" else seed)
        self.age = 0
        return {"eyes": self.np_random.random(3)}, {}

    def step(self, action):
        self.age += 1
        flaw = self.flaw if self.age == 4 else None
        if flaw == "raises":
            raise KeyError("door")
        eyes = np.array([0, 0, 5 if flaw == "bounds" else 1])
        return {"eyes": eyes}, np.nan if flaw == "nan" else 1.0, False, self.age == 9, {}


class Plugin:
    @anna.hookimpl
    def anna_scenes(self):
        return [anna.SceneSpec(name="flawed", factory=f"{__name__}:Flawed")]


@pytest.mark.parametrize("scene", ["flawed", "gym:CartPole-v1", "gym:Pendulum-v1", "arena --engine twin"])
def test_a_sound_scene_passes(cli, scene):
    cli.register(Plugin)
    report = cli(f"smoke --json --steps 60 --scene {scene}").json
    assert report["ok"]
    assert [finding["status"] for finding in report["findings"]] == ["ok"] * 4


@pytest.mark.parametrize(
    ("flaw", "subject", "detail"),
    [
        ("bounds", "spaces", "At step 4, observation 'eyes'[2] of row 0 is 5, outside Box"),
        ("nan", "finite values", "At step 4, reward of row 0 is nan"),
        ("unseeded", "seeding", "At the reset, the same seed and actions gave another observation 'eyes'"),
        ("raises", "play", "KeyError: 'door'"),
    ],
)
def test_each_flaw_is_named(cli, monkeypatch, flaw, subject, detail):
    cli.register(Plugin)
    monkeypatch.setattr(Flawed, "flaw", flaw)
    report = cli("smoke --json --steps 20 --scene flawed", code=1).json
    (problem,) = (finding for finding in report["findings"] if finding["status"] == "problem")
    assert not report["ok"]
    assert problem["subject"] == subject
    assert detail in problem["detail"]
