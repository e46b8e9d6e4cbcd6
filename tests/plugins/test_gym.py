import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from anna.core.errors import InputError
from anna.plugins.gym.make import make_env
from tests.conftest import engine_path


def needs_a_package():
    raise gym.error.DependencyNotInstalled("Run `pip install flippers`.")


class Steering(gym.Env):
    """Its observations and actions are -1, 0 and 1."""

    observation_space = action_space = gym.spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 0.0, True, False, {}


class Spoiling(gym.Env):
    """The step after `sound` steps gives NaN in the observation."""

    observation_space, action_space = gym.spaces.Box(-1, 1, (2,)), gym.spaces.Discrete(2)

    def __init__(self, sound):
        self._left = sound

    def reset(self, *, seed=None, options=None):
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self._left -= 1
        return np.float32([0, np.nan if self._left < 0 else 0]), 0.0, False, False, {}


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    entries = {"Pinball-v0": needs_a_package, "Blind-v0": "tests.training.adapters.envs:Clock"}
    entries |= {"Steering-v0": Steering, "Spoiling-v0": Spoiling}
    for name, entry_point in entries.items():
        monkeypatch.setitem(gym.registry, name, gym.envs.registration.EnvSpec(name, entry_point))


def test_keyword_arguments_reach_the_environment():
    assert make_env("gymnasium.envs:Pendulum-v1", {"g": 1.62}, None).unwrapped.g == 1.62


def test_rendering_asks_for_the_human_mode():
    pytest.importorskip("pygame")
    assert make_env("CartPole-v1", {}, "human").render_mode == "human"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "kwargs", "render_mode", "words"),
    [
        ("CartPol-v1", {}, None, "Did you mean 'CartPole-v1'"),
        ("CartPole-v9", {}, None, "Did you mean 'CartPole-v"),
        ("Pendulum-v0", {}, None, "use `Pendulum-v1`"),
        ("", {}, None, "Malformed"),
        ("no_such_module:Thing-v0", {}, None, "needs the module 'no_such_module'"),
        ("Pinball-v0", {}, None, "pip install flippers"),
        ("Pendulum-v1", {"gravity": 1}, None, "(?s)gravity.*gym.kwargs"),
        ("Blind-v0", {}, "human", "without --render"),
    ],
)
def test_bad_input_is_named(name, kwargs, render_mode, words):
    with pytest.raises(InputError, match=words):
        make_env(name, kwargs, render_mode)


@pytest.mark.parametrize("algo", ["ppo", "dqn", "a2c"])
def test_an_observation_that_is_not_finite_is_named_with_its_step_and_no_work_is_lost(toy_cli, algo):
    train = f"train --scene gym:Spoiling-v0 --algo {algo} --timesteps 60 --num-envs 1 --set kwargs.sound="
    said = toy_cli(f"{train}40", code=1).err
    assert (
        "After 40 steps, the scene gave a number that is not finite: observation[1] of row 0 is nan." in said
    )
    assert toy_cli(f"{train}99 --resume --json").json["resumed_from"] == 40


def test_an_export_says_and_records_what_anna_converted_for_the_model(toy_cli):
    onnx = pytest.importorskip("onnx")
    toy_cli("train --scene gym:Steering-v0 --timesteps 32 --model-out m.zip")
    exported = toy_cli("export --model m.zip --format onnx --out m.onnx --json")
    assert "counts actions from 0, and the environment from -1" in exported.err
    assert "takes Box(3), not the environment's own observations" in exported.err
    (metadata,) = onnx.load("m.onnx").metadata_props
    assert json.loads(metadata.value)["action_offset"] == exported.json["action_offset"] == -1
    toy_cli(
        "export --model m.zip --format gdscript --layout godot4 --out ai --godot-bin", engine_path("godot4")
    )
    assert "const ACTION_OFFSET = -1" in next(Path("ai").rglob("model.gd")).read_text()
