"""QMIX and VDN: what they learn, and the numbers of an update."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from anna.plugins.qmix.learner import QMIXLearner, VDNLearner
from anna.plugins.qmix.mixers import MonotonicMixer
from anna.plugins.qmix.replay import Cycles, TeamTransitions
from anna.plugins.qmix.settings import QMIXSettings, VDNSettings
from anna.training.evaluation.episodes import play
from tests.plugins.qmix.games import TwoStep
from tests.rl.toys import CountingRun, reloaded, same_weights

# Uniform play throughout, as in the paper: it is what makes the sum of two values fall short.
UNIFORM = {"exploration_final_eps": 1.0, "learning_rate": 5e-3, "learning_rate_decay": 1.0, "tau": 0.1}
QUICK = {"net_arch": (16,), "learning_starts": 100, "train_freq": 16, "batch_size": 64}


def trained(kind, steps, seed=0):
    scene = TwoStep()
    learner = kind(scene.context(kind.default_settings(**UNIFORM, **QUICK), seed))
    learner.learn(scene, CountingRun(steps))
    return learner


@pytest.mark.parametrize(("kind", "best"), [(QMIXLearner, 8), (VDNLearner, 7)])
def test_qmix_solves_the_two_step_game_and_vdn_cannot(kind, best):
    policy = trained(kind, 10_000).policy(sample=False, seed=0)
    assert play(TwoStep(1), policy, 1, 0).returns[0] == best


def cycles(rng, alive):
    alive = np.array(alive, bool)
    obs, state = rng.random((alive.sum(), 5), np.float32), rng.random((len(alive), 3), np.float32)
    return Cycles(obs, alive, state, np.zeros(len(alive), int), np.full(len(alive), 2))


@torch.no_grad()
def by_hand(team, seen, actions):
    q = np.zeros(seen.alive.shape)
    q[seen.alive] = team.agent(seen.obs).numpy()[np.arange(len(actions)), actions] / 2
    if not isinstance(team.mixer, MonotonicMixer):
        return q.sum(1)
    w1, b1, w2, v = (each.numpy() for each in team.mixer.weights_for(seen.state, seen.teams, 2))
    hidden = np.einsum("rs,rsh->rh", q, w1) + b1
    return (np.where(hidden > 0, hidden, np.expm1(hidden)) * w2).sum(1) + v


@pytest.mark.parametrize("kind", [QMIXLearner, VDNLearner])
def test_an_update_descends_the_double_q_error(kind, monkeypatch):
    rng, learner = np.random.default_rng(0), kind(TwoStep().context(None))
    torch.manual_seed(1)
    for weights in learner.target.network.parameters():
        weights.normal_(0, 0.3)
    now, following = cycles(rng, [[1, 1], [0, 1], [1, 1]]), cycles(rng, [[1, 0], [1, 1]])
    rewards, goes_on = np.float32([1, 2, 3]), np.array([True, False, True])
    batch = TeamTransitions(now, rng.integers(2, size=5), rewards, goes_on, following)

    picks = learner.network.agent.greedy(following.obs)
    assert (picks != learner.target.network.agent.greedy(following.obs)).any()
    wanted = rewards.astype(float)
    wanted[goes_on] += 0.99 * by_hand(learner.target.network, following, picks)
    assert learner.targets(batch).numpy() == pytest.approx(wanted, rel=1e-4)

    def loss():
        return np.square(by_hand(learner.network, now, batch.actions) - wanted).mean()

    before = loss()
    monkeypatch.setattr(learner.memory, "sample", lambda count, rng: batch)
    learner.update(0)
    assert learner._noted["train/loss"] == [pytest.approx(before, rel=1e-4)]
    assert loss() < before


@pytest.mark.parametrize(("slots", "side"), [(2, 12), (81, 45)])
def test_one_mixer_is_monotonic_for_any_team_on_any_map(slots, side):
    torch.manual_seed(0)
    mixer = MonotonicMixer(spaces.Box(0, 2, (16, 16, 5)), 32, 64)
    values = torch.randn(8, slots, requires_grad=True)
    mixer(values, torch.rand(8, side, side, 5).numpy(), np.zeros(8, int)).sum().backward()
    assert (values.grad > 0).all()
    assert not torch.allclose(values.grad[:, 0], values.grad[:, 1])  # each slot has weights of its own


def test_a_resumed_learner_goes_on_as_the_first_would():
    first = trained(QMIXLearner, 400)
    second = QMIXLearner(TwoStep().context(first.settings))
    second.load_weights(reloaded(first.weights()))
    second.load_state_dict(reloaded(first.state_dict()))
    for learner in (first, second):
        learner.learn(TwoStep(), CountingRun(600, steps=400))
    assert len(second.memory) == len(first.memory) > 250
    assert same_weights(first, second)


def test_the_defaults_are_pymarls():
    settings = QMIXSettings()
    assert (settings.gamma, settings.learning_rate, settings.max_grad_norm) == (0.99, 5e-4, 10)
    assert (settings.mixer_width, settings.hypernet_width) == (32, 64)
    assert [settings.epsilon(progress, 0) for progress in (0, 1)] == pytest.approx([1, 0.05])
    assert VDNSettings().for_team(81).train_freq == 324


def test_qmix_needs_a_global_state_and_vdn_does_not(cli):
    refusal = cli("train --scene gym:CartPole-v1 --algo qmix", code=2).err
    assert "needs a global state" in refusal
    assert "vdn" in refusal
    assert cli("train --scene gym:CartPole-v1 --algo vdn --timesteps 100 --json").json["timesteps"] == 100


def test_settings_that_cannot_take_effect_are_not_passed_over(cli):
    line = "train --scene gym:CartPole-v1 --algo vdn --timesteps 10"
    assert "n_steps" in cli(f"{line} --set vdn.n_steps=5", code=2).err
    assert "declares no symmetries" in cli(f"{line} --set symmetric=true").err
