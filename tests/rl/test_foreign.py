import base64
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from torch import nn

from anna.core.errors import InputError
from anna.core.learner import LearnerContext
from anna.plugins import ppo, sb3
from anna.plugins.ppo.settings import PPOSettings
from anna.rl.sb3.foreign import read_foreign, read_trusted
from anna.rl.sb3.model import SpacesOnly, policy_name
from anna.training.adapters.learners import make_learner
from tests.rl.toys import CONTROLS, VECTOR, VIEWS

SPECS = {spec.name: spec for plugin in (ppo, sb3) for spec in plugin.anna_algorithms()}
PATH = Path("theirs.zip")
UNEVEN = spaces.Box(np.float32([-np.inf, -4.8]), np.float32([1e-3, np.inf]))


def save_stock(algorithm, observations=VECTOR, actions=CONTROLS["continuous"], **arguments):
    env = SpacesOnly(LearnerContext(observation_space=observations, action_space=actions))
    model = algorithm(policy_name(algorithm, observations), env, seed=0, **arguments)
    for parameter in model.policy.parameters():
        nn.init.normal_(parameter, std=0.2)
    model.save(PATH)
    return model


def assert_acts_the_same(foreign, model):
    assert (foreign.observation_space, foreign.action_space) == (model.observation_space, model.action_space)
    settings = PPOSettings(**foreign.settings) if foreign.algo == "ppo" else foreign.settings
    context = LearnerContext(
        observation_space=foreign.observation_space, action_space=foreign.action_space, settings=settings
    )
    learner = make_learner(SPECS[foreign.algo], context)
    learner.load_weights(foreign.weights)
    obs = batch_space(model.observation_space, 32).sample()
    ours = learner.policy(sample=False, seed=0).act(obs, np.ones(32, bool))
    np.testing.assert_allclose(ours, model.predict(obs, deterministic=True)[0], atol=1e-4)


@pytest.mark.parametrize("algorithm", [PPO, A2C])
@pytest.mark.parametrize(
    ("observations", "control", "policy"),
    [
        (UNEVEN, "discrete", {}),
        (spaces.Box(-1, 1, (40, 30)), "continuous", {"net_arch": [8], "activation_fn": nn.ReLU}),
        (spaces.Discrete(5), "multi-discrete", {"net_arch": {"pi": [8, 4, 6], "vf": []}}),
        (spaces.MultiBinary(3), "multi-binary", {"activation_fn": nn.ELU}),
        (VIEWS["dict"][0], "continuous", {}),
        (spaces.Dict(obs=UNEVEN, eye_2d=spaces.Box(0, 255, (1, 36, 36), np.uint8)), "discrete", {}),
    ],
)
def test_a_stock_actor_critic_is_rebuilt_from_text(algorithm, observations, control, policy):
    model = save_stock(algorithm, observations, CONTROLS[control], policy_kwargs=dict(policy))
    assert read_foreign(PATH).algo == algorithm.__name__.lower()
    assert_acts_the_same(read_foreign(PATH), model)
    assert read_trusted(PATH).settings == read_foreign(PATH).settings


@pytest.mark.parametrize(
    ("algorithm", "algo", "arguments"),
    [
        (SAC, "sac", {"buffer_size": 1}),
        (TD3, "td3", {"buffer_size": 1, "policy_kwargs": {"net_arch": [8]}}),
        (RecurrentPPO, "recurrent-ppo", {}),
        (PPO, "sb3-ppo", {"use_sde": True}),
        (PPO, "sb3-ppo", {"policy_kwargs": {"activation_fn": nn.Softsign}}),
        (PPO, "ppo", {"observations": spaces.Dict(bits=spaces.MultiBinary(2))}),
    ],
)
def test_any_other_needs_trust(algorithm, algo, arguments):
    model = save_stock(algorithm, **arguments)
    with pytest.raises(InputError, match="--trust-model"):
        read_foreign(PATH)
    assert read_trusted(PATH).algo == algo
    assert_acts_the_same(read_trusted(PATH), model)


def test_a_model_of_an_unknown_algorithm_is_named():
    save_stock(DQN, actions=CONTROLS["discrete"], buffer_size=1)
    with pytest.raises(InputError, match="DQNPolicy"):
        read_trusted(PATH)


def test_no_pickle_runs_without_trust():
    class LeavesAMark:
        def __reduce__(self):
            return Path.touch, (Path("mark"),)

    save_stock(PPO)
    with zipfile.ZipFile(PATH) as archive:
        data, weights = json.loads(archive.read("data")), archive.read("policy.pth")
    data["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(LeavesAMark())).decode()
    with zipfile.ZipFile(PATH, "w") as archive:
        archive.writestr("data", json.dumps(data))
        archive.writestr("policy.pth", weights)
    assert read_foreign(PATH).algo == "ppo"
    assert not Path("mark").exists()


@pytest.mark.parametrize("read", [read_foreign, read_trusted])
def test_a_damaged_zip_is_called_so(read):
    with zipfile.ZipFile(PATH, "w") as archive:
        archive.writestr("data", "{}")
        archive.writestr("policy.pth", "not tensors")
    with pytest.raises(InputError, match="is damaged"):
        read(PATH)


def test_a_trusted_model_of_another_algorithm_is_evaluated(cli):
    SAC("MlpPolicy", "Pendulum-v1", buffer_size=1, policy_kwargs={"activation_fn": nn.Tanh}).save("sac.zip")
    line = "eval --model sac.zip --scene gym:Pendulum-v1 --episodes 1 --no-baselines --json"
    assert "--trust-model" in cli(line, code=2).err
    assert cli(line, "--trust-model").json["mean_length"] == 200
