import math

import numpy as np
import pytest
from pydantic import ValidationError

from anna_drag.decay import decayed
from anna_drag.network import Costs, Network
from anna_drag.refinement import Refiner, estimate_share
from anna_drag.settings import DragSettings

PLAIN = {"swaps": False, "search_rounds": 1, "cell_margin": 0}
NETWORK = Network(Costs.of(10))


def refiner(values=None, network=NETWORK, **settings):
    """With the true loads for a load map."""
    return Refiner(network.costs, network.loads, values, DragSettings(**PLAIN | settings))


def state(rates, was_on=1):
    return np.float32([[*np.broadcast_to(rates, 10), *np.broadcast_to(was_on, 10)]])


@pytest.mark.parametrize("kind", ["linear", "inverse", "log"])
def test_a_schedule_falls_to_its_very_end_and_stays_there(kind):
    values = [decayed(kind, 0.5, 0.01, step) for step in (-5, 1, 2, 100, 4999, 5000, 9000)]
    assert values == sorted(values, reverse=True)
    assert (values[:2], values[-2:]) == ([0.5, 0.5], [0.01, 0.01])
    assert values[4] == pytest.approx(0.01, abs=1e-4)
    assert decayed(kind, 0.2, 0.2, 100) == pytest.approx(0.2)
    assert decayed(kind, 0.5, 0.01, 4, first=4, last=4) == 0.01


def test_the_schedules_halfway():
    assert decayed("linear", 1, 0.25, 50, 0, 100) == 0.625
    assert decayed("inverse", 1, 0.25, 50, 0, 100) == 0.4
    assert decayed("log", 1, 0.25, 50, 0, 100) == pytest.approx(1 / (1 + 3 * math.log(51) / math.log(101)))
    with pytest.raises(ValidationError, match="above 0"):
        DragSettings(schedule="log", noise_sigma=(0.5, 0))


def test_the_hybrid_turns_from_the_estimate_to_the_critic():
    assert [estimate_share(slot, 10_000) for slot in (0, 5000, 7500, 9000)] == [1, 1, 0, 0]
    assert estimate_share(6250, 10_000) == pytest.approx(0.5, abs=0.001)
    assert DragSettings(refinement=2).refinement == "both"


@pytest.mark.parametrize("mode", ["delay", "throughput"])
def test_repair_wakes_the_busiest_cells_until_the_macro_cell_has_room(mode):
    network = Network(Costs.of(10, mode))
    rates, off = np.float32([np.linspace(0.8, 0.9, 10), np.full(10, 0.1)]), np.zeros((2, 10), np.float32)
    on = refiner(network=network).repair(rates, off)
    assert on.tolist() == [[0] * 4 + [1] * 6, [0] * 10]  # though at this peak every reward is poor
    assert not off.any()


def test_repair_ends_even_if_the_macro_cell_always_seems_full():
    calls = []

    def full(rates, on):
        calls.append(on)
        return np.ones((len(on), 11))

    on = Refiner(NETWORK.costs, full, None, DragSettings()).repair(
        np.float32([[0] + [0.5] * 9]), np.zeros((1, 10))
    )
    assert on.tolist() == [[0] + [1] * 9]
    assert len(calls) <= 10


def test_each_mode_scores_the_action_and_its_neighbours_in_one_batch():
    batches = []

    def values(states, on):
        batches.append(len(on))
        return -1.0 * on[:, 3]

    states, proposals = state([0.1] * 9 + [0.95]), np.full((1, 10), 1.7)
    asleep = {
        mode: np.flatnonzero(refiner(values).refine(mode, states, proposals) == 0).tolist()
        for mode in ("round", "critic", "both", "estimate")
    }
    assert asleep == {"round": [], "critic": [3], "both": [3], "estimate": [9]}
    assert batches == [11, 11]


@pytest.mark.parametrize("mode", ["delay", "throughput"])
def test_the_estimate_is_the_scenes_own_reward_at_a_little_more_macro_load(mode):
    network, on = Network(Costs.of(10, mode, 0.9)), np.float32([[1] * 7 + [0] * 3])
    states = state(0.5, was_on=0)
    loads = network.loads(states[:, :10], on) + np.eye(1, 11) * 0.02
    reward = network.costs.reward(network.costs.cost(loads, on, 0 * on))
    scoring = refiner(lambda *_: np.array([2.0]), network)
    assert scoring.scores("estimate", states, on) == pytest.approx(reward)
    assert scoring.scores("both", states, on) == pytest.approx(reward + 0.5 * 2)


def test_a_swap_relieves_a_full_cell_that_no_single_switch_can():
    on = np.float32([[1] * 5 + [0] * 5])
    states = state([0.99] + [0.75] * 9, on[0])
    assert refiner().refine("estimate", states, on)[0, 0] == 1
    assert refiner(swaps=True).refine("estimate", states, on)[0, 0] == 0
