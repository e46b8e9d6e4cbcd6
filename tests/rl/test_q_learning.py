from copy import deepcopy

import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch import nn
from torch.nn import functional

from anna.core.errors import MisfitError
from anna.core.exports.forward_pass import FeedForwardPolicy
from anna.rl.networks.patches import Patches
from anna.rl.networks.q_network import QNetwork
from anna.rl.off_policy import seeded
from anna.rl.replay.steps import Transitions
from anna.rl.updates.fused_adam import FusedAdam
from anna.rl.updates.q_learning import QLearning
from anna.training.models.rehearsal import random_observations
from tests.rl.toys import sprite_frames

ATARI = spaces.Box(0, 255, (4, 84, 84), np.uint8)
BATTLE = spaces.Box(0, 2, (13, 13, 5))
SMALL = spaces.Box(0, 255, (9, 12, 3), np.uint8)


@pytest.fixture(autouse=True)
def _seeded():
    with seeded(0):
        yield


@pytest.mark.parametrize(("double", "loss"), [(True, "huber"), (False, "mse")])
def test_updates_are_those_of_the_textbook_under_torchs_adam(double, loss):
    rng = np.random.default_rng(0)
    network = QNetwork(SMALL, 4, hidden=[8], dueling=True)
    learning = QLearning(network, FusedAdam(network.parameters(), 0.01, 1e-5, 0.1), double=double, loss=loss)
    for weights in learning.target.network.parameters():
        weights.add_(0.1 * torch.randn_like(weights))
    twin, target = deepcopy(network), learning.target.network
    adam = torch.optim.Adam(twin.parameters(), 0.01, eps=1e-5)
    returns, discounts, weights = rng.random((3, 16), np.float32) * np.float32([[4], [1], [1]])
    obs = random_observations(SMALL, 32)
    batch = Transitions(obs[:16], rng.integers(4, size=16), returns, discounts, obs[16:], weights)

    for _ in range(3):
        with torch.no_grad():
            picks = (twin if double else target)(batch.next_obs).argmax(1)
            ahead = target(batch.next_obs)[range(16), picks]
        delta = (
            torch.tensor(returns)
            + torch.tensor(discounts) * ahead
            - twin(batch.obs)[range(16), batch.actions]
        )
        each = delta**2 if loss == "mse" else torch.where(delta.abs() < 1, delta**2 / 2, delta.abs() - 0.5)
        adam.zero_grad()
        (torch.tensor(weights) * each).mean().backward()
        nn.utils.clip_grad_norm_(twin.parameters(), 0.1)
        adam.step()
        errors, _ = learning.update(batch)
        np.testing.assert_allclose(errors, delta.detach(), atol=1e-4)  # the errors, and not their losses
    torch.testing.assert_close(network.state_dict(), twin.state_dict(), atol=1e-4, rtol=0)
    assert (network(batch.next_obs).argmax(1) != target(batch.next_obs).argmax(1)).any()


def textbook_values(network, obs, zero=0, unit=255):
    x = (torch.tensor(obs).float() - zero) / unit
    for layer, stride in zip(network.encoder.images[0].convolutions, (4, 2, 1), strict=True):
        x = functional.conv2d(x, layer.weight, layer.bias, stride).relu()
    assert x.shape[1:] == (64, 7, 7)
    x = x.flatten(1)
    for layer in network.hidden.linears:
        x = layer(x).relu()
    for_value, for_advantage = x.chunk(2, 1)
    advantages = network.advantage(for_advantage)
    return network.value(for_value) + advantages - advantages.mean(1, keepdim=True)


@pytest.mark.parametrize("hidden", [[160], [320, 16]])
def test_a_large_network_that_skips_repeated_work_has_the_textbooks_errors_and_gradients(hidden):
    rng, network = np.random.default_rng(0), QNetwork(ATARI, 6, hidden=hidden, dueling=True)
    network.encoder.images[0].levels.copy_(torch.tensor([87, 16]))
    network.advantage.linears[0].bias.detach().zero_()  # or one action is the best everywhere
    learning = QLearning(network, FusedAdam(network.parameters(), 1e-3))
    target = learning.target.network
    for weights in target.advantage.parameters():
        weights.add_(torch.randn_like(weights))
    returns, discounts, weights = rng.random((3, 16), np.float32)
    obs, next_obs = np.split(sprite_frames((32, *ATARI.shape)), 2)
    batch = Transitions(obs, rng.integers(6, size=16), returns, discounts, next_obs, weights)
    assert isinstance(network.encoder.prepare(obs), Patches)

    with torch.no_grad():
        picks = textbook_values(network, next_obs, 87, 16).argmax(1)
        ahead = textbook_values(target, next_obs, 87, 16)
    assert (picks != ahead.argmax(1)).any()
    assert network.greedy(next_obs).tolist() == picks.tolist()
    targets = torch.tensor(returns) + torch.tensor(discounts) * ahead[range(16), picks]
    values = textbook_values(network, obs, 87, 16)[range(16), batch.actions]
    loss = (torch.tensor(weights) * functional.huber_loss(values, targets, reduction="none")).mean()
    gradients = torch.autograd.grad(loss, list(network.parameters()))
    errors, _ = learning.update(batch)
    np.testing.assert_allclose(errors, (targets - values).detach(), atol=1e-5)
    for mean, gradient in zip(learning.optimizer.state_dict()["means"], gradients, strict=True):
        assert (10 * mean - gradient).norm() < 1e-3 * gradient.norm()  # Adam's first mean is a tenth


def test_the_pixel_network_is_the_dueling_one_and_scales_once():
    network, obs = QNetwork(ATARI, 6, dueling=True), random_observations(ATARI, 3)
    assert network.hidden.outputs == 2 * 512
    expected = textbook_values(network, obs)
    torch.testing.assert_close(network(obs), expected)
    torch.testing.assert_close(network(obs[:1]), expected[:1])  # whatever else is in the batch


def test_the_battle_network_is_a_matter_of_settings():
    network, obs = (
        QNetwork(BATTLE, 21, convolutions=[(5, 3, 1)] * 2, hidden=[120, 84]),
        random_observations(BATTLE, 4),
    )
    convolutions = [each for _ in range(2) for each in (nn.Conv2d(5, 5, 3), nn.ReLU())]
    dense = [nn.Linear(405, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 21)]
    plain = nn.Sequential(*convolutions, nn.Flatten(), *dense)
    plain.load_state_dict(dict(zip(plain.state_dict(), network.parameters(), strict=True)))
    assert sum(each.numel() for each in network.parameters()) == 61_129
    torch.testing.assert_close(network(obs), plain(torch.tensor(obs).permute(0, 3, 1, 2)))


@pytest.mark.parametrize("dueling", [False, True])
def test_the_feed_forward_form_gives_the_same_values(dueling):
    space = spaces.Dict(
        eye=SMALL,
        stack=spaces.Box(0, 255, (2, 8, 8), np.uint8),
        speck=spaces.Box(0, 255, (2, 2, 1), np.uint8),
        grid=spaces.Box(-1, 1, (2, 3)),
        speed=spaces.Box(-9, 9, (3,)),
        kind=spaces.Discrete(3),
        kinds=spaces.MultiDiscrete([2, 4]),
        flags=spaces.MultiBinary(2),
    )
    network, obs = QNetwork(space, 5, hidden=[8, 6], dueling=dueling), random_observations(space, 20)
    before = network(obs)
    network.encoder.standardize_images(obs)
    network.encoder.standardize_vectors(obs)
    assert not torch.allclose(network(obs), before)
    exported = FeedForwardPolicy(network.feed_forward(), space, spaces.Discrete(5))
    np.testing.assert_allclose(exported.outputs(obs), network(obs).detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("space", "cause"), [(SMALL, "leave nothing"), (spaces.Box(0, 1, (3,)), "three axes")]
)
def test_convolutions_that_do_not_fit_are_refused(space, cause):
    with pytest.raises(MisfitError, match=cause):
        QNetwork(space, 2, convolutions=[(4, 10, 1)])
