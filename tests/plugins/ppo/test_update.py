"""The update against Stable-Baselines3's own, on the same rollout."""

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from anna.plugins.ppo.learner import PPOLearner
from anna.plugins.ppo.rollout import Experience
from anna.plugins.ppo.settings import PPOSettings
from anna.rl.networks.actor_critic import ACTIVATIONS
from anna.rl.sb3.model import policy_name
from anna.rl.sb3.vec_env import SceneVecEnv
from tests.rl.toys import CONTROLS, CountingRun, Echo, zip_of

SHARED = {
    "n_steps": 8,
    "batch_size": 32,
    "n_epochs": 4,
    "learning_rate": 3e-3,
    "ent_coef": 0.02,
    "clip_range": 0.05,
}


@pytest.mark.parametrize(
    ("view", "control", "more"),
    [
        *(("vector", control, {}) for control in CONTROLS),
        ("image", "discrete", {"learning_rate": 3e-4, "n_epochs": 2}),
        *(("vector", "discrete", {"activation": name}) for name in ACTIVATIONS if name != "tanh"),
        ("vector", "discrete", {"target_kl": 1e-3}),
        ("discrete", "continuous", {"normalize_advantage": False, "max_grad_norm": 100}),
    ],
)
def test_it_takes_the_steps_that_stock_ppo_takes(view, control, more):
    scene, settings = Echo(view, control), SHARED | more
    ours = PPOLearner(scene.context(PPOSettings(**settings)))
    layers = {"net_arch": [64, 64], "activation_fn": ACTIVATIONS[settings.pop("activation", "tanh")]}
    policy = policy_name(PPO, scene.observation_space)
    stock = PPO(policy, SceneVecEnv(scene), seed=0, policy_kwargs=layers, **settings)
    stock.set_logger(Logger(None, []))
    stock.policy.load_state_dict(ours.weights())
    _, callback = stock._setup_learn(128)
    stock.collect_rollouts(stock.env, callback, buffer := stock.rollout_buffer, 8)

    obs, draws, advantages, returns = (
        buffer.swap_and_flatten(array)
        for array in (buffer.observations, buffer.actions, buffer.advantages, buffer.returns)
    )
    obs = obs.transpose(0, 2, 3, 1) if view == "image" else obs.reshape(-1, *scene.observation_space.shape)
    draws = draws.astype(np.int64 if "discrete" in control else np.float32)
    experience = Experience(obs, ours.network.outputs(obs), draws, advantages[:, 0], returns[:, 0])
    metrics = ours.updater.update(experience, 32, 0.0, np.random.RandomState(7))
    np.random.seed(7)  # so that both shuffle alike
    stock.train()

    torch.testing.assert_close(ours.weights(), dict(stock.policy.state_dict()), atol=3e-5, rtol=0)
    theirs = stock.logger.name_to_value
    assert theirs["train/clip_fraction"] > 0
    assert metrics["train/value_loss"] == pytest.approx(theirs["train/value_loss"], rel=1e-3)
    assert metrics["train/policy_loss"] == pytest.approx(theirs["train/policy_gradient_loss"], abs=1e-4)
    assert metrics["train/entropy"] == pytest.approx(-theirs["train/entropy_loss"], rel=1e-4)


def test_plain_sb3_can_go_on_training_the_model():
    ours = PPOLearner(Echo().context(PPOSettings(n_epochs=1, minibatches=1)))
    ours.learn(Echo(), CountingRun(128))
    stock = PPO.load(zip_of(ours), SceneVecEnv(Echo()))
    stock.set_logger(Logger(None, []))
    stock.learn(1)
    assert {state["step"].item() for state in stock.policy.optimizer.state.values()} == {8 + 16}


def test_values_are_the_same_with_a_second_thread():
    scene = Echo()
    obs = np.random.default_rng(0).random((100_000, *scene.observation_space.shape), np.float32)
    alone, helped = (PPOLearner(scene.context(cpu_threads=count)).updater for count in (1, 2))
    np.testing.assert_array_equal(helped.values(obs), alone.values(obs))
