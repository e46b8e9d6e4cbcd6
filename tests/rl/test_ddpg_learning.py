from copy import deepcopy

import numpy as np
import pytest
import torch
from gymnasium import spaces

from anna.rl.networks.action_points import ActionPoints, grid, grid_side
from anna.rl.networks.ddpg_networks import Actor, Critic
from anna.rl.networks.encoder import Encoder
from anna.rl.noise import Noise
from anna.rl.off_policy import seeded
from anna.rl.replay.steps import Transitions
from anna.rl.updates.ddpg_learning import DDPGLearning, invert_gradient

SEEN = spaces.Box(-1, 1, (3,))
BOX = spaces.Box(np.float32([-2, 0]), np.float32([2, 10]))


def learning_with(*, batch_norm=False, inverter=False, **more):
    """Every network is shaken, so that no two agree and the outputs matter."""
    with seeded(0):
        layers = BOX, [8, 6], ["softplus", "tanh"]
        actor = Actor(Encoder(SEEN), *layers, batch_norm=batch_norm, squash=not inverter)
        critic = Critic(Encoder(SEEN), *layers, batch_norm=batch_norm, action_layer=2)
        learning = DDPGLearning(actor, critic, actor_rate=0.01, critic_rate=0.02, inverter=inverter, **more)
        for weights in (*actor.parameters(), *critic.parameters(), *learning.target.network.parameters()):
            weights.data.add_(0.5 * torch.randn_like(weights))
    return learning


def batch_of(count=16):
    rng = np.random.default_rng(0)
    obs, next_obs = rng.standard_normal((2, count, 3), np.float32)
    returns, discounts, weights = rng.random((3, count), np.float32)
    return Transitions(obs, rng.random((count, 2), np.float32), returns, discounts, next_obs, weights)


def test_the_inverter_gives_the_check_values():
    actions, gradients = torch.tensor([[0.5, 0.5, 1.5], [1, -1, 1]])
    assert invert_gradient(gradients, actions, -torch.ones(3), torch.ones(3)).tolist() == [0.25, -0.75, -0.25]


@pytest.mark.parametrize(("inverter", "batch_norm"), [(False, False), (True, False), (True, True)])
def test_updates_are_those_of_the_textbook_under_torchs_adam(inverter, batch_norm):
    learning, batch = learning_with(inverter=inverter, batch_norm=batch_norm, critic_l2=0.01), batch_of()
    actor, critic, target = deepcopy((learning.actor, learning.critic, learning.target.network))
    adams = torch.optim.Adam(actor.parameters(), 0.01), torch.optim.Adam(critic.parameters(), 0.02)
    actions, returns, discounts, weights = (torch.tensor(batch[index]) for index in (1, 2, 3, 5))
    low, high = torch.tensor(BOX.low), torch.tensor(BOX.high)

    for _ in range(
        1 if batch_norm else 3
    ):  # a bias before a norm has no gradient, and Adam blows up its noise
        ahead = target["critic"](batch.next_obs, target["actor"](batch.next_obs).clamp(low, high))
        delta = returns + discounts * ahead - critic(batch.obs, actions, batch_statistics=True)
        adams[1].zero_grad()
        ((weights * delta**2).mean() + 0.01 * critic.judging.linears[0].weight.square().sum()).backward()
        adams[1].step()
        errors, _ = learning.update(batch)
        np.testing.assert_allclose(errors, delta.detach(), atol=1e-4)
        _assert_alike(learning.critic, critic, batch_norm)

        chosen = actor(batch.obs, batch_statistics=True)
        (slope,) = torch.autograd.grad(learning.critic(batch.obs, chosen).mean(), chosen)
        if inverter:
            slope = slope * torch.where(slope > 0, high - chosen, chosen - low).detach() / (high - low)
        adams[0].zero_grad()
        chosen.backward(-slope)
        adams[0].step()
        _assert_alike(learning.actor, actor, batch_norm)


def _assert_alike(own, other, batch_norm):
    for name, tensor in own.state_dict().items():
        if not (batch_norm and ".linears." in name and name.endswith("bias")):
            torch.testing.assert_close(tensor, other.state_dict()[name], atol=1e-4, rtol=0)


def test_soft_updates_move_the_running_statistics_too():
    learning = learning_with(batch_norm=True)
    learning.update(batch_of())
    before = deepcopy(learning.target.network["critic"].state_dict())
    learning.target.follow(0.25)
    assert learning.critic.judging.norms[0].running_mean.abs().sum() > 0
    for name, after in learning.target.network["critic"].state_dict().items():
        expected = 0.75 * before[name] + 0.25 * learning.critic.state_dict()[name]
        torch.testing.assert_close(after.float(), expected)


def test_wolpertingers_target_values_the_action_that_it_would_play():
    points = ActionPoints(grid(BOX.low, BOX.high, 4), 3)
    learning, batch = learning_with(choose=points.choose), batch_of()
    target = learning.target.network
    for row, proposal in enumerate(target["actor"](batch.next_obs).numpy()):
        near = points.points[np.linalg.norm(points.points - proposal, axis=1).argsort()[:3]]
        best = target["critic"](batch.next_obs[[row] * 3], torch.tensor(near)).max().item()
        expected = batch.returns[row] + batch.discounts[row] * best
        assert learning.targets(batch)[row].item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("dimensions", "neighbours"), [(2, 1), (2, 7), (20, 7), (2, 500)])
def test_the_search_finds_the_nearest_points(dimensions, neighbours):
    rng = np.random.default_rng(0)
    points, proposals = (rng.standard_normal((count, dimensions), np.float32) for count in (200, 9))
    expected = np.linalg.norm(points - proposals[:, None], axis=2).argsort(1)[:, :neighbours]
    np.testing.assert_array_equal(
        np.sort(ActionPoints(points, neighbours).nearest(proposals)), np.sort(expected)
    )


def test_every_point_of_a_grid_is_found_as_itself():
    points = ActionPoints(grid(np.float32([-2]), np.float32([2]), 1000), 1)
    assert points.nearest(points.points)[:, 0].tolist() == list(range(1000))
    assert grid_side(1000, 3) == 10
    assert grid(BOX.low, BOX.high, 2).tolist() == [[-2, 0], [-2, 10], [2, 0], [2, 10]]


@pytest.mark.parametrize(("theta", "correlation"), [(0.15, 0.85), (1, 0)])
def test_noise_drifts_as_theta_says_and_starts_each_episode_at_zero(theta, correlation):
    noise, rng, never = Noise(4000, 1, theta), np.random.default_rng(0), np.zeros(4000, bool)
    *_, before, after = (noise.draw(0.3, rng, never)[:, 0] for _ in range(30))
    assert np.corrcoef(before, after)[0, 1] == pytest.approx(correlation, abs=0.04)
    assert after.std() == pytest.approx(0.3 / np.sqrt(1 - correlation**2), rel=0.05)
    assert not noise.draw(0, rng, ~never).any()
