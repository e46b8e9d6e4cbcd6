import math

import numpy as np
import pytest
import torch

from anna.core.discovery.loading import load_object
from anna.core.errors import InputError, MisfitError, RunError
from anna.core.specs import AlgorithmSpec
from anna.plugins.sb3 import anna_algorithms
from anna.rl.sb3.vec_env import SceneVecEnv
from anna.training.adapters.learners import make_learner
from tests.rl.toys import CountingRun, Echo, NaNEcho, mean_reward, reloaded, same_weights, zip_of

STRANGERS = {
    "trpo": "sb3_contrib:TRPO",
    "dqn": "stable_baselines3:DQN",
    "tqc": "sb3_contrib:TQC",
    "ars": "sb3_contrib:ARS",
}
SPECS = {spec.name: spec for spec in anna_algorithms()} | {
    name: AlgorithmSpec(name=name, factory=factory) for name, factory in STRANGERS.items()
}
SMALL = {"gamma": 0.3, "learning_rate": 5e-3, "policy_kwargs": {"net_arch": [16]}}
REPLAY = SMALL | {"batch_size": 32}


def learner_for(name, scene, seed=0, **settings):
    return make_learner(SPECS[name], scene.context(settings, seed=seed))


@pytest.mark.parametrize(
    ("name", "view", "control", "steps", "settings"),
    [
        ("sb3-ppo", "dict", "multi-binary", 1200, SMALL),
        ("a2c", "vector", "multi-discrete", 3000, SMALL),
        ("sac", "vector", "continuous", 5000, REPLAY | {"ent_coef": "auto_0.05"}),
        ("td3", "vector", "continuous", 8000, REPLAY | {"action_noise": 0.3}),
        ("trpo", "discrete", "discrete", 1200, SMALL),
        ("dqn", "vector", "discrete", 3000, REPLAY | {"train_freq": [1, "step"]}),
        ("tqc", "vector", "continuous", 5000, REPLAY | {"ent_coef": 0.02}),
    ],
)
def test_it_learns_in_silence_and_plain_sb3_acts_the_same(
    name, view, control, steps, settings, capfd, tmp_path
):
    scene, run = Echo(view, control), CountingRun(steps)
    learner = learner_for(name, scene, **settings)
    learner.learn(scene, run)

    policy = learner.policy(sample=False, seed=0)
    assert mean_reward(policy, scene) > 0.8
    assert steps <= run.steps < 1.05 * steps
    assert run.phases == {"inference", "learning"}
    assert run.history("train/n_updates")
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())

    obs = scene.reset(5).obs
    theirs, _ = load_object(SPECS[name].factory).load(zip_of(learner)).predict(obs, deterministic=True)
    np.testing.assert_allclose(policy.act(obs, np.ones(scene.rows, bool)), theirs)


def test_recurrent_ppo_remembers_what_it_no_longer_sees():
    scene = Echo(hidden=True)
    layers = {"net_arch": [], "lstm_hidden_size": 16}
    learner = learner_for(
        "recurrent-ppo", scene, n_steps=16, n_epochs=4, learning_rate=0.02, policy_kwargs=layers
    )
    learner.learn(scene, CountingRun(3000))
    assert mean_reward(learner.policy(sample=False, seed=0), scene) > 0.9  # 0.625 without memory


def test_images_get_convolutions():
    scene = Echo("image", games=4)
    learner = learner_for("a2c", scene)
    learner.learn(scene, CountingRun(40))
    assert "features_extractor.cnn.0.weight" in learner.weights()
    assert learner.policy(sample=True, seed=0).act(scene.reset(0).obs, np.ones(4, bool)).shape == (4,)


def test_the_seed_decides_the_weights_and_the_samples():
    scene = Echo(games=64)
    first, again, other = (learner_for("a2c", scene, seed) for seed in (3, 3, 4))
    for learner in (first, again, other):
        learner.learn(scene, CountingRun(640))
    assert same_weights(first, again)
    assert not same_weights(first, other)

    obs, before = scene.reset(0).obs, torch.get_rng_state()
    one, same, two = (first.policy(sample=True, seed=seed).act(obs, np.ones(64, bool)) for seed in (1, 1, 2))
    assert (one == same).all()
    assert (one != two).any()
    assert torch.equal(before, torch.get_rng_state())


def test_schedules_follow_the_whole_run_across_scenes():
    learner = learner_for("dqn", Echo(), exploration_fraction=1.0, exploration_final_eps=0.0, **REPLAY)
    run = CountingRun(1280, stop_at=640)
    learner.learn(Echo(), run)
    assert learner.model.exploration_rate == pytest.approx(0.5)
    run.stop_at = 960
    learner.learn(Echo(games=4), run)
    assert learner.model.exploration_rate == pytest.approx(0.25)


def test_a_short_budget_holds_several_updates():
    run = CountingRun(800)
    learner_for("sb3-ppo", Echo(), n_epochs=1).learn(Echo(), run)
    assert run.history("train/n_updates") == [1, 2, 3, 4]


def test_a_run_that_ends_early_is_left_at_once():
    class Impatient(CountingRun):
        def tick(self, steps, metrics=None):
            super().tick(steps, metrics)
            self.stop_at = 48

    run = Impatient(100_000)
    learner_for("sb3-ppo", Echo()).learn(Echo(), run)
    assert run.steps == 48


def test_a_restored_learner_continues_as_the_original_does():
    scene = Echo(control="continuous")
    original, restored = (learner_for("sac", scene, seed, **REPLAY) for seed in (0, 1))
    original.learn(scene, CountingRun(320))
    restored.load_weights(reloaded(original.weights()))
    restored.load_state_dict(reloaded(original.state_dict()))
    assert restored.model.log_ent_coef.item() == original.model.log_ent_coef.item() != 0
    for learner in (original, restored):
        learner.learn(scene, CountingRun(640, steps=320))
    assert same_weights(original, restored)


@pytest.mark.parametrize(
    ("name", "settings", "error", "words"),
    [
        ("a2c", {"learning_rte": 1}, InputError, "Did you mean 'learning_rate'"),
        ("a2c", {"gamma": 2}, InputError, "gamma cannot be 2"),
        ("a2c", {"ent_coef": "much"}, InputError, "ent_coef cannot be 'much'"),
        ("a2c", {"learning_rate": math.nan}, InputError, "learning_rate cannot be nan"),
        ("a2c", {"learning_rate": -1}, InputError, "Invalid learning rate"),
        ("a2c", {"policy_kwargs": {"net_ark": [4]}}, InputError, "net_ark"),
        ("a2c", {"policy_kwargs": {"activation_fn": "rellu"}}, InputError, "Did you mean 'relu'"),
        ("sb3-ppo", {"n_epochs": 0}, InputError, "n_epochs cannot be 0"),
        ("sac", {}, MisfitError, "sac needs continuous actions, but the scene's are discrete"),
        ("tqc", {}, MisfitError, "TQC cannot control the actions Discrete"),
        ("ars", {}, InputError, "cannot drive it"),
    ],
)
def test_bad_input_is_named(name, settings, error, words):
    with pytest.raises(error, match=words):
        learner_for(name, Echo(), **settings)


@pytest.mark.parametrize(
    ("name", "control"), [("a2c", "discrete"), ("sac", "continuous"), ("td3", "continuous")]
)
def test_a_reward_that_is_not_a_number_ends_the_run(name, control):
    scene = NaNEcho(control=control)
    with pytest.raises(RunError, match="not finite"):
        learner_for(name, scene).learn(scene, CountingRun(500))


def test_a_time_limit_reaches_sb3_with_the_last_observation():
    env = SceneVecEnv(Echo("dict"))
    env.reset()
    steps = [env.step(np.zeros(16, int)) for _ in range(4)]
    assert [dones.all() for _, _, dones, _ in steps] == [False, False, False, True]
    obs, _, _, infos = steps[-1]
    assert infos[3]["TimeLimit.truncated"]
    assert (infos[3]["terminal_observation"]["cue"] == obs["cue"][3]).all()
