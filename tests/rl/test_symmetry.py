"""Weights that are shared among battle's eight symmetries."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from anna.plugins.battle.actions import SYMMETRIES, VIEW
from anna.rl.networks.q_network import QNetwork
from anna.rl.networks.symmetry import Ties
from anna.rl.updates.fused_adam import FusedAdam

VIEWS = np.random.default_rng(0).random((4, np.prod(VIEW)), np.float32)


def network_of(**shape):
    torch.manual_seed(0)
    return QNetwork(spaces.Box(0, 1, VIEW), 21, **shape)


@pytest.mark.parametrize("dueling", [False, True])
def test_what_is_learnt_of_one_view_holds_for_all_its_turns(dueling):
    network = network_of(hidden=(16, 8), dueling=dueling)
    ties = Ties(network)
    assert ties.follow(SYMMETRIES)
    for name, each in network.named_parameters():
        each.data *= name.endswith("weight")
    adam = FusedAdam([each for each in network.parameters() if each.ndim == 2], 1e-3)
    before = network(VIEWS)[:, 3].sum().item()
    for _ in range(3):
        adam.descend(-network(VIEWS)[:, 3].sum())
    assert network(VIEWS)[:, 3].sum() > before + 0.01
    for symmetry in SYMMETRIES:
        turned = np.empty_like(VIEWS)
        turned[:, symmetry.observation] = VIEWS
        assert torch.allclose(network(turned)[:, symmetry.actions], network(VIEWS), atol=1e-5)
    assert not ties.follow(SYMMETRIES)  # so a later stage, or a resumed run, changes nothing


@pytest.mark.parametrize("shape", [{"hidden": (120, 84)}, {"hidden": (8,), "convolutions": [(5, 3, 1)]}])
def test_other_networks_are_left_alone(shape):
    assert not Ties(network_of(**shape)).follow(SYMMETRIES)
