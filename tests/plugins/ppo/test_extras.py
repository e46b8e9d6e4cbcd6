"""Masks, memory, cloning, GAIL and curiosity: each learns, and each update has the gradient of its loss."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Categorical

from anna import Demonstrations, FeedForwardPolicy, InputError, LearnerContext, SimpleScene, Step
from anna.plugins.ppo.bc import BCLearner
from anna.plugins.ppo.learner import PPOLearner
from anna.plugins.ppo.rollout import Experience
from anna.plugins.ppo.settings import BCSettings, PPOSettings
from anna.plugins.ppo.signals import Curiosity, Likeness
from anna.toolkit.playing import play
from tests.plugins.ppo.test_learner import trained
from tests.plugins.ppo.test_rollout import critic, rollout_of
from tests.rl.toys import CONTROLS, CountingRun, Echo, mean_reward, reloaded, same_weights

SPARSE = {"n_epochs": 4, "learning_rate": 3e-3, "gamma": 0.95, "rollout": 1024, "clone_steps": 10_000}


class Lock(SimpleScene):
    """Only the right one of three keys, ten times in a row, earns anything. A wrong one starts over."""

    KEYS = np.array([2, 0, 1, 1, 0, 2, 2, 1, 0, 1])
    observation_space, action_space = spaces.Discrete(len(KEYS) + 1), spaces.Discrete(3)
    games, episode_limit = 32, 12

    def reset(self, seed):
        self._places, self._ages = np.zeros((2, self.games), np.int64)
        return Step.first(self._places.copy(), self.games)

    def step(self, actions):
        last = np.where(actions == self.KEYS[self._places], self._places + 1, 0)
        self._ages += 1
        won, cut = last == len(self.KEYS), self._ages == self.episode_limit
        self._places, self._ages = (np.where(won | cut, 0, each) for each in (last, self._ages))
        return Step(self._places.copy(), won.astype(np.float32), won, cut & ~won, last, won)


PLACES = np.arange(len(Lock.KEYS))
OPENING = Demonstrations(PLACES, Lock.KEYS, PLACES + 1, PLACES == 0)


def context_of(scene, settings):
    spaces = {"observation_space": scene.observation_space, "action_space": scene.action_space}
    return LearnerContext(settings=settings, **spaces)


def locksmith(steps, demonstrations=None, **settings):
    learner = PPOLearner(context_of(Lock, PPOSettings(**SPARSE | settings)))
    if demonstrations:
        learner.take_demonstrations(demonstrations)
    learner.learn(Lock(), CountingRun(steps))
    return learner


def opens(learner):
    return play(Lock(), learner.policy(sample=False, seed=0), 1, 0).success.all()


def test_plain_ppo_does_not_open_the_lock():
    assert not opens(locksmith(24_000))


@pytest.mark.parametrize(
    ("steps", "demonstrations", "settings"),
    [
        (24_000, None, {"curiosity": 1}),
        (1024, OPENING, {}),
        (8000, OPENING, {"clone_steps": 0}),
        (24_000, OPENING, {"clone_steps": 0, "imitation": 0, "gail": 1, "game_reward": 0}),
    ],
    ids=["curiosity", "a clone", "imitation alone", "gail alone"],
)
def test_each_aid_opens_it(steps, demonstrations, settings):
    assert opens(locksmith(steps, demonstrations, **settings))


def test_a_restored_learner_keeps_its_signals_and_does_not_clone_again():
    settings = PPOSettings(
        curiosity=1, gail=1, clone_steps=100, memory=4, memory_span=4, n_epochs=1, n_steps=8
    )
    original, restored = (PPOLearner(Echo().context(settings)) for _ in range(2))
    for learner in (original, restored):
        learner.take_demonstrations(echoes(Echo()))
    original.learn(Echo(), CountingRun(128))
    restored.load_weights(reloaded(original.weights()))
    restored.load_state_dict(reloaded(original.state_dict()))
    for learner in (original, restored):
        learner.learn(Echo(), CountingRun(384, steps=128))
    assert same_weights(original, restored)


def test_gail_and_bc_need_recordings():
    for learner in (PPOLearner(context_of(Lock, PPOSettings(gail=1))), BCLearner(context_of(Lock, None))):
        with pytest.raises(InputError, match="recordings"):
            learner.learn(Lock(), CountingRun(100))


def echoes(scene, hidden=False):
    """Perfect play, in episodes of four steps."""
    bits = np.random.default_rng(0).integers(2, size=(64, 1 if hidden else 4)) + np.zeros(4, int)
    shown = np.where(np.arange(4) > 0, 0.5, bits) if hidden else bits
    actions = np.broadcast_to(bits.reshape(-1, *[1] * len(shape := scene.action_space.shape)), (256, *shape))
    starts = np.arange(256) % 4 == 0
    obs = scene._show(shown.ravel())
    return Demonstrations(obs, actions.astype(scene.action_space.dtype), np.roll(obs, -1, 0), starts)


@pytest.mark.parametrize(("control", "memory"), [*((control, 0) for control in CONTROLS), ("discrete", 8)])
def test_bc_clones(control, memory):
    scene = Echo("vector", control, hidden=bool(memory))
    learner = BCLearner(scene.context(BCSettings(memory=memory, memory_span=4)))
    learner.take_demonstrations(echoes(scene, bool(memory)))
    learner.learn(scene, run := CountingRun(25_000))
    assert mean_reward(learner.policy(sample=False, seed=0), scene) > 0.95
    assert run.steps == 25_000


@pytest.mark.parametrize("control", ["multi-discrete", "continuous"])
def test_cloning_has_the_gradient_of_its_loss(control):
    scene = Echo("vector", control)
    learner, shown = BCLearner(scene.context()), echoes(scene)
    learner.take_demonstrations(shown)
    next(learner.cloner.gradients(np.random.default_rng(0)))
    ours = learner.optimizer.gradient.clone()

    learner.optimizer.gradient.zero_()
    obs, actions = torch.tensor(shown.obs), torch.tensor(shown.actions)
    stock = learner.model.policy.get_distribution(obs)
    if control == "continuous":
        loss = (stock.mode() - actions).square().sum(1).mean() / 2
    else:
        loss = -(stock.log_prob(actions) + 0.1 * stock.entropy()).mean()
    loss.backward()
    torch.testing.assert_close(ours, learner.optimizer.gradient, atol=1e-6, rtol=1e-4)


def test_curiosity_prefers_what_it_has_not_met():
    torch.manual_seed(0)
    curiosity, rng = Curiosity(spaces.Discrete(6), 0.9), np.random.default_rng(0)
    for _ in range(10):
        curiosity.rewards(None, np.arange(2560) % 5, rng)
    rewards = curiosity.rewards(None, np.arange(6), rng)
    assert rewards[5] > 1 > rewards[:5].max()


def test_the_discriminator_settles_on_the_ratio_of_the_two_densities(monkeypatch):
    monkeypatch.setattr("anna.plugins.ppo.signals._GRADIENT_PENALTY", 0)
    torch.manual_seed(0)
    likeness, rng = Likeness(spaces.Discrete(2), 0.9), np.random.default_rng(0)
    recorded = np.repeat([0, 0, 0, 1], 2)
    likeness.take(Demonstrations(recorded, recorded, recorded, np.arange(8) % 2 == 0))
    played = np.arange(50_000) % 2
    rewards = likeness.rewards(played, played, rng)
    np.testing.assert_allclose(rewards[:2], np.log1p([0.75 / 0.5, 0.25 / 0.5]), atol=0.1)


def test_memory_solves_what_a_plain_policy_cannot_and_its_arrays_act_the_same():
    scene = Echo(hidden=True)
    plain, recurrent = (trained(scene, 8000, memory=size, memory_span=4, gamma=0.6)[0] for size in (0, 8))
    assert mean_reward(plain.policy(sample=False, seed=0), scene) < 0.7
    assert mean_reward(recurrent.policy(sample=False, seed=0), scene) > 0.95
    arrays = FeedForwardPolicy(recurrent.feed_forward(), scene.observation_space, scene.action_space)
    assert mean_reward(arrays, scene) == mean_reward(recurrent.policy(sample=False, seed=0), scene)


def test_a_masked_recurrent_update_has_the_gradient_of_its_loss():
    rng, count = np.random.default_rng(0), 12
    observed = spaces.Dict(seen=spaces.Box(-1, 1, (2,)), action_mask=spaces.MultiBinary(3))
    settings = PPOSettings(
        memory=4, memory_span=count, n_epochs=1, normalize_advantage=False, max_grad_norm=1e9
    )
    learner = PPOLearner(
        LearnerContext(observation_space=observed, action_space=spaces.Discrete(3), settings=settings)
    )
    network, policy, follows = learner.network, learner.model.policy, np.arange(count) % 6 > 0
    obs = {"seen": rng.random((count, 2), np.float32), "action_mask": 1 - np.eye(3)[np.arange(count) % 3]}
    known = network.recalled(obs, follows)
    outputs = network.step(known)[0]
    draws = network.distribution.sample(outputs, rng)
    advantages, returns = rng.standard_normal((2, count), np.float32)

    sensed, states = policy.extract_features(network.tensors(obs)), []
    for at in range(count):
        states.append(policy.features_extractor.cell(sensed[at], states[-1] if follows[at] else None))
    for_actor, for_critic = policy.mlp_extractor(torch.cat([sensed, torch.stack(states)], 1))
    logits = policy.action_net(for_actor).masked_fill(torch.tensor(obs["action_mask"]) == 0, -torch.inf)
    log_probs = Categorical(logits=logits).log_prob(torch.tensor(draws[:, 0]))
    value_loss = (policy.value_net(for_critic)[:, 0] - torch.tensor(returns)).square().mean()
    (-(torch.tensor(advantages) * log_probs).mean() + 0.5 * value_loss).backward()
    wanted = learner.optimizer.gradient.clone()

    class Uncut:
        """Starts the one sequence where an episode starts."""

        def integers(self, _):
            return 6

        permutation = staticmethod(np.copy)

    learner.updater.update(Experience(known, outputs, draws, advantages, returns, follows), count, 0, Uncut())
    torch.testing.assert_close(learner.optimizer.gradient, wanted, atol=1e-6, rtol=1e-4)


@given(seed=st.integers(0, 2**16), length=st.integers(1, 8), groups=st.integers(1, 2))
def test_by_agent_an_entry_follows_only_the_step_before_it_in_its_episode(seed, length, groups):
    rng, rows = np.random.default_rng(seed), 2 * groups
    obs = rng.standard_normal((length + 1, rows, 1), np.float32)
    ended, dead = rng.random((2, length, rows)) < 0.3
    rollout = rollout_of(obs, obs, obs[1:, :, 0], ended, ended & False, ~dead, groups)
    experience = rollout.experience(critic, 0.9, 0.9, by_agent=True)
    places = experience.draws[:, 0]
    assert sorted(places) == np.flatnonzero(~dead).tolist()
    continues = (np.diff(places) == rows) & ~ended.ravel()[places[:-1]]
    assert experience.follows.tolist() == [False, *continues][: len(places)]


class Tempting(SimpleScene):
    """A random option of each action is closed, and only option 0 pays."""

    games = 500

    def __init__(self, actions):
        self.action_space, self.broken = actions, 0
        self.observation_space = spaces.Dict(action_mask=spaces.Box(0, 1, (spaces.flatdim(actions),)))

    def reset(self, seed):
        self._rng = np.random.default_rng(seed)
        return Step.first(self._observe(), self.games)

    def step(self, actions):
        is_scores = isinstance(self.action_space, spaces.Box)
        options = (actions.argmax(1) if is_scores else actions).reshape(self.games, -1)
        self.broken += int((options == self._closed).sum())
        over = np.ones(self.games, bool)
        return Step(self._observe(), (options == 0).mean(1, np.float32), over, ~over)

    def _observe(self):
        self._closed = self._rng.integers(3, size=(self.games, spaces.flatdim(self.action_space) // 3))
        return {"action_mask": 1 - np.eye(3, dtype=np.float32)[self._closed].reshape(self.games, -1)}


@pytest.mark.parametrize(
    "actions", [spaces.Discrete(3), spaces.MultiDiscrete([3, 3]), spaces.Box(-1, 1, (3,))]
)
def test_a_masked_action_is_never_taken(actions):
    scene = Tempting(actions)
    learner = PPOLearner(context_of(scene, PPOSettings(n_epochs=1, learning_rate=0.01)))
    learner.learn(scene, CountingRun(100_000))
    arrays = learner.feed_forward(), scene.observation_space, scene.action_space
    for policy in (
        learner.policy(sample=False, seed=0),
        FeedForwardPolicy(*arrays, np.random.default_rng(0)),
    ):
        assert play(scene, policy, 2000, 0).returns.mean() > 0.55
    assert scene.broken == 0
