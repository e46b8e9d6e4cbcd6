from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces

import anna
from anna.core.errors import InputError, MisfitError
from anna.core.exports.forward_pass import FeedForwardPolicy
from anna.core.learner import LearnerContext
from anna.plugins.ddpg.learner import DDPGLearner
from anna.plugins.ddpg.rdpg import RDPGLearner
from anna.plugins.ddpg.settings import DDPGSettings, RDPGSettings, WolpertingerSettings
from anna.plugins.ddpg.wolpertinger import WolpertingerLearner
from anna.rl.replay.episodes import Histories
from anna.training.models.rehearsal import random_observations
from tests.rl.toys import VECTOR, VIEWS, CountingRun, Echo, mean_reward, reloaded, same_weights

KINDS = {
    "ddpg": (DDPGLearner, DDPGSettings),
    "wolpertinger": (WolpertingerLearner, WolpertingerSettings),
    "rdpg": (RDPGLearner, RDPGSettings),
}
QUICK = {
    **{"gamma": 0.3, "n_steps": 1, "learning_starts": 200, "batch_size": 32, "train_freq": 8},
    **{"net_arch": [24, 24], "noise_sigma": 0.3, "buffer_size": 40_000},
    **{"learning_rate": 2e-3, "critic_learning_rate": 0.02},
}


def learner_of(kind, observations, actions, /, **settings):
    make, declared = KINDS[kind]
    chosen = declared(**QUICK | settings)
    return make(LearnerContext(observation_space=observations, action_space=actions, settings=chosen))


def trained(kind, scene, steps, **settings):
    learner = learner_of(kind, scene.observation_space, scene.action_space, **settings)
    learner.learn(scene, CountingRun(steps))
    return learner


def greedy(learner):
    return learner.policy(sample=False, seed=0)


class Dial(gym.Env):
    """A thousand numbered positions, in shuffled order. The one to pick is the one that is shown."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(1000)
    action_embeddings = np.random.default_rng(0).permutation(np.linspace(-1, 1, 1000))[:, None]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = self.np_random.uniform(-1, 1, 1).astype(np.float32)
        return self.shown, {}

    def step(self, action):
        return self.shown, -abs(self.action_embeddings[action, 0] - self.shown[0]), True, False, {}


@pytest.mark.parametrize(
    ("kind", "view", "control", "settings"),
    [
        ("ddpg", "vector", "continuous", {}),
        ("ddpg", "dict", "continuous", {"inverter": True, "noise": "ou", "priority_alpha": 0.5}),
        ("ddpg", "vector", "continuous", {"batch_norm": True, "batch_size": 128}),
        ("wolpertinger", "vector", "continuous", {"actions": 10_000}),
        ("wolpertinger", "discrete", "discrete", {"neighbours": 2}),
    ],
)
def test_it_learns(kind, view, control, settings):
    learner = trained(kind, scene := Echo(view, control), 1800, **settings)
    assert mean_reward(greedy(learner), scene) > 0.9


def test_rdpg_remembers_what_ddpg_cannot():
    scene = Echo("vector", "continuous", hidden=True)
    assert mean_reward(greedy(trained("rdpg", scene, 2400, batch_size=16, learning_rate=5e-3)), scene) > 0.9
    assert mean_reward(greedy(trained("ddpg", scene, 1000)), scene) < 0.75


def test_rdpg_acts_step_by_step_as_it_reads_whole_histories():
    learner = trained("rdpg", Echo("dict", "continuous"), 320, lstm_layers=2)
    obs = random_observations(learner.context.observation_space, 15)
    at = [{key: part[3 * time : 3 * time + 3] for key, part in obs.items()} for time in range(5)]
    policy = greedy(learner)
    played = np.stack([policy.act(each, np.full(3, time == 0)) for time, each in enumerate(at)])
    read = learner.actor(Histories(obs, played, np.arange(15))).detach().numpy().clip(-1, 2)
    np.testing.assert_allclose(read, played.reshape(15, 2), atol=1e-5)

    again = policy.act(at[0], np.array([True, False, False]))
    np.testing.assert_allclose(again[0], played[0, 0], atol=1e-6)
    assert not np.allclose(again[1], played[0, 1], atol=1e-6)
    assert learner.feed_forward() is None


def test_rdpgs_target_reads_the_stored_history_one_step_on():
    learner = trained("rdpg", Echo("vector", "continuous"), 320)
    batch, target = learner.memory.sample(3, np.random.default_rng(0)), learner.learning.target.network
    obs, actions = batch.obs.obs.reshape(5, 3, 2), batch.obs.actions
    for moment, found, reward in zip(
        batch.obs.moments, learner.learning.targets(batch), batch.returns, strict=True
    ):
        time, episode = divmod(moment, 3)
        alone = Histories(obs[: time + 2, episode], actions[: time + 2, [episode]], np.array([time + 1]))
        ahead = target["critic"](alone, target["actor"](alone).clamp(-1, 2))
        assert found.item() == pytest.approx(reward + 0.3 * ahead.item(), abs=1e-5)  # also at the time limit


@pytest.mark.parametrize("kind", KINDS)
def test_what_is_stored_is_what_was_played_and_a_restored_learner_goes_on_exactly(kind):
    class Watched(Echo):
        def send(self, actions, group):
            played.update(map(bytes, actions))
            super().send(actions, group)

    played, scene = set(), Watched("vector", "continuous")
    settings = {"batch_norm": True, "noise": "ou", "noise_sigma": 3}
    first, second = (learner_of(kind, VECTOR, scene.action_space, **settings) for _ in range(2))
    first.learn(scene, CountingRun(480, stop_at=320))
    stored = (first.memory.sample(50, first.rng) if kind == "rdpg" else first.sample(0)).actions
    assert set(map(bytes, stored)) <= played
    assert np.abs(stored - 0.5).max() <= 1.5

    second.load_weights(reloaded(first.weights()))
    second.load_state_dict(reloaded(first.state_dict()))
    for learner in (first, second):
        learner.learn(Echo("vector", "continuous", games=8), CountingRun(480, steps=320))
    assert same_weights(first, second)


@pytest.mark.parametrize("kind", KINDS)
def test_a_dict_with_an_image_trains_the_convolutions(kind):
    scene = Echo("vector", "continuous")
    scene.observation_space = spaces.Dict(eye=VIEWS["image"][0], cue=VECTOR)
    scene._show = lambda bits: {"eye": VIEWS["image"][1](bits), "cue": VIEWS["vector"][1](bits)}
    before, after = (
        trained(kind, scene, steps, batch_size=4, train_freq=48).weights() for steps in (16, 160)
    )
    for network in ("actor", "critic"):
        name = next(name for name in after if name.startswith(network) and "convolutions" in name)
        assert not torch.equal(before[name], after[name])


def test_each_option_changes_what_is_learnt():
    options = [{}, {"inverter": True}, {"noise": "ou"}, {"noise_decay": 1}, {"critic_learning_rate": 0.1}]
    learners = [trained("ddpg", Echo("vector", "continuous"), 288, **each) for each in options]
    assert not any(same_weights(learners[0], other) for other in learners[1:])


@pytest.mark.parametrize("kind", ["ddpg", "wolpertinger"])
@pytest.mark.parametrize("settings", [{}, {"inverter": True, "batch_norm": True, "action_layer": 2}])
def test_the_feed_forward_form_acts_the_same(kind, settings):
    seen = spaces.Dict(eye=spaces.Box(0, 255, (8, 8, 3), np.uint8), speed=VECTOR)
    box = spaces.Box(np.float32([[-2, 0]]), np.float32([[2, 10]]))
    learner, obs = learner_of(kind, seen, box, **settings), random_observations(seen, 40)
    shaker = torch.Generator().manual_seed(0)
    for name, tensor in learner.network.state_dict().items():
        if tensor.is_floating_point() and "encoder" not in name:
            tensor.add_(0.2 * torch.randn(tensor.shape, generator=shaker))
    own = greedy(learner).act(obs, np.ones(40, bool))
    assert len(np.unique(own, axis=0)) > 1
    np.testing.assert_allclose(FeedForwardPolicy(learner.feed_forward(), seen, box).act(obs), own, atol=1e-4)


def test_a_saved_model_keeps_its_options_and_acts_on_one_observation(toy_cli):
    options = "--set batch_norm=true --set inverter=true --set noise=ou --set diagnostics=true"
    run = toy_cli(f"train --scene gym:Pendulum-v1 --algo ddpg --timesteps 60 --json {options}").json
    agent = anna.load(run["model"])
    assert (
        agent.manifest.algo_settings.items() >= {"batch_norm": True, "inverter": True, "noise": "ou"}.items()
    )
    assert agent._learner.actor.hidden.norms[0].running_mean.abs().sum() > 0
    assert not agent._learner.actor.squash
    assert agent.predict(np.zeros(3)).shape == (1,)
    logged = Path(run["run_dir"], "metrics.jsonl").read_text()
    assert all(name in logged for name in ("time/critic_ms", "time/actor_ms", "outputs/action_0_mean"))


def test_wolpertinger_learns_on_a_scenes_embeddings_and_plays_without_the_scene(toy_cli):
    @toy_cli.register
    class Plugin:
        @anna.hookimpl
        def anna_scenes(self):
            return [anna.SceneSpec(name="dial", factory=f"{__name__}:Dial")]

    quick = "--num-envs 8 --set learning_starts=400 --set train_freq=8 --set learning_rate=0.01"
    agent = anna.load(
        toy_cli(f"train --scene dial --algo wolpertinger --timesteps 2k --json {quick}").json["model"]
    )
    shown = np.linspace(-0.9, 0.9, 19)[:, None]
    assert np.abs(Dial.action_embeddings[agent.predict(shown)] - shown).mean() < 0.1


def test_the_neighbours_can_be_a_share_of_the_real_grid():
    learner = learner_of("wolpertinger", VECTOR, spaces.Box(0, 1, (2,)), actions=1000, neighbour_ratio=0.1)
    assert (len(learner.actions.points), learner.actions.neighbours) == (1024, 102)


@pytest.mark.parametrize(
    ("kind", "actions", "cause"),
    [
        ("ddpg", spaces.Box(-np.inf, 1, (1,)), "no bounds"),
        ("rdpg", spaces.Box(0, 9, (1,), int), "not a box of floats"),
        ("wolpertinger", spaces.Discrete(5000), "action_embeddings"),
        ("wolpertinger", spaces.Box(0, 1, (30,)), "too few"),
    ],
)
def test_actions_that_do_not_fit_are_refused(kind, actions, cause):
    with pytest.raises(MisfitError, match=cause):
        learner_of(kind, VECTOR, actions)


def test_a_buffer_that_could_hold_no_whole_episode_is_refused():
    with pytest.raises(InputError, match="Raise buffer_size"):
        trained("rdpg", Echo("vector", "continuous"), 100, buffer_size=1000)


def test_the_pendulum_without_velocity_trains_rdpg(toy_cli):
    run = toy_cli(
        "train --scene pendulum-no-velocity --timesteps 420 --num-envs 1 --set train_freq=99 --json"
    ).json
    manifest = anna.load(run["model"]).manifest
    assert (manifest.algo, manifest.observation_space["shape"]) == ("rdpg", [2])
    assert manifest.algo_settings["longest_episode"] == 20
    assert run["training_means"]["length"] == 200
