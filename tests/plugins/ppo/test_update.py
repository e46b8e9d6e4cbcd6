"""The update against Stable-Baselines3's own, on the same rollout."""

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from anna.plugins.ppo.learner import PPOLearner
from anna.plugins.ppo.rollout import Experience
from anna.plugins.ppo.settings import PPOSettings
from anna.rl.errors import NotFiniteError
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


@pytest.mark.parametrize(("threads", "layers"), [(1, (64, 64)), (3, {"pi": (72, 5), "vf": (130,)}), (2, ())])
def test_the_kernels_take_the_steps_that_torch_takes(threads, layers):
    scene, rng = Echo("vector", "discrete"), np.random.default_rng(0)
    settings = PPOSettings(**SHARED, activation="relu", net_arch=layers)
    plain, sharded = (PPOLearner(scene.context(settings, cpu_threads=threads)) for _ in range(2))
    sharded.updater.use_kernels()
    sharded.network.actor = sharded.network.critic = None  # so that torch cannot stand in

    obs = rng.normal(size=(2001, *scene.observation_space.shape)).astype(np.float32)
    outputs = plain.network.outputs(obs)
    draws = plain.network.distribution.sample(outputs, rng)
    advantages, returns = (obs[:, 0] * (draws[:, 0] - 1)).astype(np.float32), obs[:, 1]
    experience = Experience(obs, outputs, draws, advantages, returns)
    wanted, got = (
        each.updater.update(experience, 1000, 0.0, np.random.default_rng(7)) for each in (plain, sharded)
    )
    assert wanted["train/clip_fraction"] > 0 and got == pytest.approx(wanted, rel=1e-3, abs=1e-5)
    torch.testing.assert_close(sharded.weights(), plain.weights(), atol=3e-5, rtol=0)
    for rows in (obs, obs[:1], obs[::3]):
        assert sharded.updater.values(rows) == pytest.approx(plain.updater.values(rows), abs=1e-4)


@pytest.mark.parametrize("column", ["obs", "advantages", "returns"])
def test_the_kernels_leave_the_weights_sound_when_a_number_is_not(column):
    scene = Echo("vector", "discrete")
    learner = PPOLearner(scene.context(PPOSettings(activation="relu")))
    learner.updater.use_kernels()
    obs = np.ones((100, *scene.observation_space.shape), np.float32)
    columns = np.zeros((100, 1), np.int64), *np.ones((2, 100), np.float32)
    experience = Experience(obs, learner.network.outputs(obs), *columns)
    getattr(experience, column)[50] = np.nan
    with pytest.raises(NotFiniteError):
        learner.updater.update(experience, 100, 0.0, np.random.default_rng(0))
    assert learner.optimizer.weights.isfinite().all()
