import gymnasium as gym
import pytest

from anna.core.errors import InputError
from anna.plugins.gym.make import make_env


def needs_a_package():
    raise gym.error.DependencyNotInstalled("Run `pip install flippers`.")


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    entries = {"Pinball-v0": needs_a_package, "Blind-v0": "tests.training.adapters.envs:Clock"}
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
