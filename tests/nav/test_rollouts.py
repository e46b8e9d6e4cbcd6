"""A rollout in one launch against the same steps played one at a time."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import warp as wp
from scipy.special import softmax

from anna import Choices, FeedForward, Layer, Switches
from anna.core.system.kernels import start_warp
from anna.nav.episodes.layout import NAVIGATION, ROUTE, ROUTE_2D, WIDTHS
from anna.nav.generating.generate import generate_2d
from anna.nav.levels.actors import Actor, Kind
from anna.nav.twin.kernels import drive, rollout
from tests.nav.levels import TwinScene, box, floor, level, shuttle, with_actors

MOVES = 11


def policy_of(layout, activation="relu", sizes=(72, 20), gain=1.0):
    random, sizes = np.random.default_rng(0), (WIDTHS[layout], *sizes, MOVES)
    layers = [
        Layer(
            *(random.normal(0, gain / n**0.5, shape).astype(np.float32) for shape in ((m, n), m)), activation
        )
        for n, m in pairwise(sizes)
    ]
    return FeedForward(trunk=(*layers[:-1], replace(layers[-1], activation="linear")), head=Choices((MOVES,)))


def scores_of(policy, x):
    for layer in policy.trunk:
        x = x @ layer.weight.T + layer.bias
        x = {"relu": x.clip(0), "tanh": np.tanh(x), "linear": x}[layer.activation]
    return x


def yard():
    pad = Actor(name="Pad", kind=Kind.JUMP_PAD, vector=(0, 9, 0))
    actors = {shuttle((0, 2, 0)): box((2, -0.2, 0), (3, 0.5, 3)), pad: box((-2, 0, 0), (2, 0.6, 2), layer=0)}
    return with_actors([floor(8), box((0, 1, 3), (3, 2, 1))], actors)


@pytest.mark.parametrize(
    ("make_level", "layout", "activation"),
    [(yard, ROUTE, "relu"), (yard, NAVIGATION, "tanh"), (lambda: generate_2d(1).level(), ROUTE_2D, "relu")],
)
def test_it_is_what_single_steps_give(make_level, layout, activation):
    policy, settings = policy_of(layout, activation), {"layout": layout, "task": {"episode_seconds": 2}}
    whole, single = (TwinScene(make_level(), 64, groups=groups, **settings) for groups in (2, 1))
    obs, _ = whole.reset(3).obs, single.reset(3)
    endings = np.zeros(2, int)
    for seed in range(2):
        for scores, actions, step in zip(*whole.rollout_player(policy)(policy, 20, seed), strict=True):
            assert scores == pytest.approx(scores_of(policy, obs), abs=1e-4)
            wanted, obs = single.step(actions), step.obs
            for name in ("obs", "final_obs", "reward", "terminated", "truncated", "success"):
                assert getattr(step, name) == pytest.approx(getattr(wanted, name), abs=1e-5), name
            assert all(np.array_equal(step.metrics[name], each) for name, each in wanted.metrics.items())
            endings += step.terminated.sum(), step.truncated.sum()
        obs = whole.step(actions).obs  # the two ways can take turns
        assert obs == pytest.approx(single.step(actions).obs, abs=1e-5)
    assert endings.all()


def test_actions_follow_the_softmax_however_the_batch_is_split():
    policy, played = policy_of(NAVIGATION, gain=2), []
    for groups in (1, 4):
        scene = TwinScene(level(floor()), 512, groups=groups)
        scene.reset(0)
        played.append(scene.rollout_player(policy)(policy, 40, 7))
    assert np.array_equal(played[0].actions, played[1].actions)
    chances = softmax(played[0].scores, axis=2).mean(axis=(0, 1))
    shares = np.bincount(played[0].actions.ravel(), minlength=MOVES) / played[0].actions.size
    assert shares == pytest.approx(chances, abs=0.01) and np.ptp(chances) > 0.1


def test_other_policies_and_evaluations_are_left_to_single_steps():
    scene, usual = TwinScene(level(floor()), 2), policy_of(NAVIGATION)
    scene.reset(0)
    for other in (policy_of(ROUTE), policy_of(NAVIGATION, "gelu"), policy_of(NAVIGATION, sizes=(512, 512))):
        assert scene.rollout_player(other) is None
    assert scene.rollout_player(replace(usual, head=Switches())) is None
    assert TwinScene(level(floor()), 2, judged=True).rollout_player(usual) is None


@pytest.mark.parametrize("layout", [ROUTE, NAVIGATION])
@pytest.mark.parametrize("place", [np.nan, np.inf, -1e30])
def test_a_pilot_at_no_place_is_looked_up_safely(layout, place):
    (task,) = TwinScene(yard(), 1, layout=layout).tasks
    task.reset(0)
    senses = task.referee.senses.copy()
    senses[0, :3] = place
    assert not task.referee.judge(senses, task.active).success.any()
    assert np.isnan(task.referee.obs).any() or not np.isnan(place)


@pytest.mark.slow
@pytest.mark.parametrize("kernels", [drive, rollout])
def test_the_kernels_compile_for_cuda(kernels, tmp_path):
    start_warp()
    (compiled,) = wp.compile_aot_module(kernels, arch=80, module_dir=tmp_path, use_ptx=True)
    assert ".entry" in compiled.read_text()
