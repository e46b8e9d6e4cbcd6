import numpy as np
import pytest
import torch
from gymnasium import spaces
from sb3_contrib import TQC, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

import anna
from anna.core.step import map_arrays
from anna.plugins.ppo.learner import PPOLearner
from anna.rl.sb3.learner import SB3Learner
from anna.training.models.rehearsal import random_observations
from tests.rl.toys import CONTROLS, IMAGE

VECTOR = spaces.Box(-9, 9, (12,))
SMALL_IMAGE = spaces.Box(0, 255, (5, 6, 3), np.uint8)
MIXED = spaces.Dict(eye=IMAGE, cue=VECTOR, gear=spaces.Discrete(3), dials=spaces.MultiDiscrete([2, 3]))
BOX = CONTROLS["continuous"]


def shaken(algorithm, observations, actions, **settings):
    """A learner whose weights are far from their tidy first values."""
    context = anna.LearnerContext(
        observation_space=observations, action_space=actions, settings=settings or None
    )
    learner = PPOLearner(context) if algorithm is None else SB3Learner(algorithm, context)
    generator = torch.Generator().manual_seed(0)
    for weight in learner.model.policy.parameters():
        weight.data += torch.randn(weight.shape, generator=generator) / (weight[0].numel() + 9) ** 0.5
    return learner


def played(learner, observations, actions, obs, rng=None):
    own = learner.policy(sample=rng is not None, seed=0).act(obs, None)
    return own, anna.FeedForwardPolicy(learner.feed_forward(), observations, actions, rng).act(obs)


@pytest.mark.parametrize(
    ("algorithm", "observations", "actions", "settings"),
    [
        *((None, VECTOR, actions, {}) for actions in CONTROLS.values()),
        (None, MIXED, BOX, {}),
        (None, SMALL_IMAGE, BOX, {}),
        (PPO, IMAGE, BOX, {"policy_kwargs": {"share_features_extractor": False}}),
        (PPO, VECTOR, BOX, {"use_sde": True, "policy_kwargs": {"squash_output": True}}),
        (A2C, spaces.Discrete(5), BOX, {"policy_kwargs": {"activation_fn": "gelu"}}),
        (SAC, MIXED, BOX, {}),
        (SAC, VECTOR, BOX, {"use_sde": True, "policy_kwargs": {"clip_mean": 0.3}}),
        (TD3, VECTOR, BOX, {}),
        (TQC, VECTOR, BOX, {}),
        (DQN, VECTOR, CONTROLS["discrete"], {"policy_kwargs": {"net_arch": []}}),
    ],
)
def test_it_acts_as_the_policy_does(algorithm, observations, actions, settings):
    learner = shaken(algorithm, observations, actions, **settings)
    own, plain = played(learner, observations, actions, random_observations(observations, 40))
    assert (plain.dtype, plain.shape) == (own.dtype, own.shape)
    assert len(np.unique(own, axis=0)) > 1
    np.testing.assert_allclose(plain, own, atol=1e-4)


@pytest.mark.parametrize(
    ("algorithm", "actions"), [*((None, actions) for actions in CONTROLS.values()), (SAC, BOX), (TD3, BOX)]
)
def test_it_samples_as_the_policy_does(algorithm, actions):
    obs = map_arrays(lambda row: row.repeat(6000, axis=0), random_observations(VECTOR, 1))
    own, plain = played(shaken(algorithm, VECTOR, actions), VECTOR, actions, obs, np.random.default_rng(1))
    np.testing.assert_allclose([plain.mean(0), plain.std(0)], [own.mean(0), own.std(0)], atol=0.06)


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


@pytest.mark.parametrize(
    ("algorithm", "policy"),
    [(RecurrentPPO, {}), (PPO, {"activation_fn": nn.Mish}), (PPO, {"features_extractor_class": Doubling})],
)
def test_memory_and_unknown_layers_have_no_such_form(algorithm, policy):
    assert shaken(algorithm, VECTOR, BOX, policy_kwargs=policy).feed_forward() is None
