import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3 import PPO

import anna
from anna.core.errors import MisfitError, RunError
from anna.core.learner import LearnerContext
from anna.plugins.ppo.learner import PPOLearner
from anna.plugins.ppo.settings import PPOSettings
from tests.rl.toys import (
    CONTROLS,
    VECTOR,
    CountingRun,
    Echo,
    NaNEcho,
    mean_reward,
    reloaded,
    same_weights,
    zip_of,
)

QUICK = {"gamma": 0.3, "n_epochs": 4, "minibatches": 4, "learning_rate": 3e-3, "log_std_init": -0.5}


def trained(scene, steps, *, seed=0, cpu_threads=1, **settings):
    learner = PPOLearner(scene.context(PPOSettings(**QUICK | settings), seed=seed, cpu_threads=cpu_threads))
    run = CountingRun(steps)
    learner.learn(scene, run)
    return learner, run


@pytest.mark.parametrize(
    ("view", "control"),
    [("vector", control) for control in CONTROLS]
    + [(view, "discrete") for view in ("discrete", "dict", "image")],
)
def test_it_learns_and_plain_sb3_acts_the_same(view, control):
    scene = Echo(view, control)
    learner, _ = trained(scene, 1500, learning_rate=3e-4) if view == "image" else trained(scene, 4000)
    policy = learner.policy(sample=False, seed=0)
    assert mean_reward(policy, scene) > 0.9

    obs = Echo(view, control, games=256).reset(5).obs
    theirs, _ = PPO.load(zip_of(learner)).predict(obs, deterministic=True)
    np.testing.assert_allclose(policy.act(obs, None), theirs, atol=1e-5)


def test_the_defaults_solve_cartpole():
    trained = anna.train(scene="gym:CartPole-v1", timesteps=50_000, cpu_threads=1)
    assert anna.evaluate(trained.model, episodes=8, baselines=False).mean_return >= 475


def test_the_seed_decides_the_weights():
    first, again, other = (trained(Echo(), 600, seed=seed)[0] for seed in (3, 3, 4))
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_towers_side_by_side_learn_exactly_as_in_turn():
    one, two = (trained(Echo(games=512), 4096, cpu_threads=n, n_steps=4, minibatches=1)[0] for n in (1, 2))
    assert same_weights(one, two)


@pytest.mark.parametrize("games", [1, 24, 512])
def test_a_short_budget_is_kept_and_holds_several_updates(games):
    _, run = trained(Echo(games=games, groups=1), 4000, rollout=32_000, n_epochs=1)
    assert 4000 <= run.steps < 4000 + games
    assert len(run.metrics) >= 7


def test_one_group_plays_while_the_other_is_served():
    scene = Echo()
    trained(scene, 32, n_steps=2)
    assert [f"{call} {group}" for call, group in scene.calls] == [
        *("send 0", "send 1", "receive 0", "send 0", "receive 1", "send 1", "receive 0", "receive 1")
    ]


def test_it_goes_on_in_a_scene_of_another_size_with_the_schedule_of_the_whole_run():
    learner = PPOLearner(Echo().context(PPOSettings(**QUICK)))
    run = CountingRun(2000, stop_at=1000)
    learner.learn(Echo(), run)
    assert run.steps == 1008
    run.stop_at = 2000
    learner.learn(Echo(games=3, groups=3), run)

    rates = run.history("train/learning_rate")
    assert rates == sorted(set(rates), reverse=True)
    assert rates[0] == 3e-3
    assert 0 < rates[-1] < 5e-4


def test_a_restored_learner_continues_as_the_original_does():
    original, _ = trained(Echo(), 1024)
    restored = PPOLearner(Echo().context(original.settings))
    restored.load_weights(reloaded(original.weights()))
    restored.load_state_dict(reloaded(original.state_dict()))
    for learner in (original, restored):
        learner.learn(Echo(), CountingRun(2048, steps=1024))
    assert same_weights(original, restored)


def test_sampling_follows_its_own_seed():
    scene = Echo(games=64)
    learner, obs = PPOLearner(scene.context()), scene.reset(0).obs
    first, again, other = (learner.policy(sample=True, seed=seed).act(obs, None) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_a_reward_that_is_not_a_number_ends_the_run_and_spares_the_weights():
    learner = PPOLearner(NaNEcho().context())
    with pytest.raises(RunError, match="not finite"):
        learner.learn(NaNEcho(), CountingRun(500))
    assert all(tensor.isfinite().all() for tensor in learner.weights().values())


@pytest.mark.parametrize(
    ("observations", "actions", "cause"),
    [
        (VECTOR, spaces.Box(-np.inf, np.inf, (1,)), "no bounds"),
        (VECTOR, spaces.Dict(move=VECTOR), "neither a box"),
        (VECTOR, spaces.Discrete(3, start=1), "from 0"),
        (spaces.Text(4), spaces.Discrete(2), "neither an array"),
        (spaces.Dict(eye=spaces.Box(0, 255, (8, 8, 3), np.uint8)), spaces.Discrete(2), "pixels"),
    ],
)
def test_spaces_that_do_not_fit_are_refused(observations, actions, cause):
    with pytest.raises(MisfitError, match=cause):
        PPOLearner(LearnerContext(observation_space=observations, action_space=actions))
