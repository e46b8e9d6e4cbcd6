import numpy as np
import pytest
import torch
from gymnasium import spaces

from anna.rl.networks.distributions import Bernoulli, Categorical, Gaussian

ROWS = 40_000


def draws_of(distribution, outputs):
    return distribution.sample(np.tile(np.float32(outputs), (ROWS, 1)), np.random.default_rng(0))


def test_each_choice_is_drawn_as_often_as_its_softmax_says():
    draws = draws_of(Categorical(spaces.MultiDiscrete([2, 3])), np.log([1, 3, 7, 2, 1]))
    assert np.bincount(draws[:, 0]) / ROWS == pytest.approx([0.25, 0.75], abs=0.01)
    assert np.bincount(draws[:, 1]) / ROWS == pytest.approx([0.7, 0.2, 0.1], abs=0.01)


def test_each_switch_is_on_as_often_as_its_sigmoid_says():
    draws = draws_of(Bernoulli(spaces.MultiBinary(2)), np.log([1 / 9, 3]))
    assert draws.mean(0) == pytest.approx([0.1, 0.75], abs=0.01)


def test_normal_draws_keep_their_spread_and_only_actions_are_clipped():
    gaussian = Gaussian(spaces.Box(-1, 1, (2,)), torch.tensor([0.5, 2.0]).log())
    draws = draws_of(gaussian, [0.3, -1])
    assert draws.mean(0) == pytest.approx([0.3, -1], abs=0.03)
    assert draws.std(0) == pytest.approx([0.5, 2], abs=0.03)
    assert np.abs(gaussian.actions(draws)).max() == 1
