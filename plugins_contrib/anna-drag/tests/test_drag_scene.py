import csv
import itertools
from pathlib import Path

import numpy as np
import pytest

import anna
from anna_drag.evaluation import Scripted
from anna_drag.network import Costs, Network
from anna_drag.oracles import Oracles
from anna_drag.settings import CellularSettings
from anna_drag.traffic import HISTORY, Generated

CHECK_TRACE = {"min_peak": 1, "max_shift": 0, "noise": 0}


def mean_costs(scene, days):
    policies = scene.baselines(days, 0, None)
    return {
        name: scene.evaluate(each, days, 0, None).metrics["cost"].mean() for name, each in policies.items()
    }


def test_the_check_values(make_scene):
    costs = mean_costs(make_scene(**CHECK_TRACE), days=10)
    assert costs.pop("q_learning") < costs["best_fixed"]
    expected = {"all_on": 4055.77, "all_off": 12806.00, "best_fixed": 2970.90, "myopic": 2705.46}
    assert costs == pytest.approx(expected | {"optimum": 2699.20}, abs=0.005)


def test_the_reference_costs_and_the_caps():
    delay, throughput = Costs.of(10), Costs.of(10, "throughput")
    assert (delay.reference, throughput.reference) == (4870, 1620)
    assert (delay.max_load, throughput.max_load) == pytest.approx((0.99230, 0.97685), abs=5e-6)
    assert delay.reward(np.array([4870, 0])).tolist() == [0, 1]


def test_throughput_is_degenerate_so_it_warns_and_gives_no_ratio_to_the_optimum(make_scene, caplog):
    scene = make_scene(cost="throughput", **CHECK_TRACE)
    scene.start()
    assert "all off" in caplog.text
    rates = Generated(CellularSettings(**CHECK_TRACE)).take(0, 480)[HISTORY:]
    optimum = Oracles(scene.network).optimum(rates)
    assert not optimum.any()
    metrics = scene.evaluate(Scripted(optimum), 10, 0, None).metrics
    assert metrics["cost"].mean() == pytest.approx(-101.25, abs=0.005)
    assert "cost_ratio_to_optimum" not in metrics


@pytest.mark.parametrize("seed", range(5))
def test_the_optimum_is_the_cheapest_of_all_plans(seed):
    network, random = Network(Costs.of(2)), np.random.default_rng(seed)
    rates, start = random.uniform(0.6, 1, (4, 2)), random.integers(2, size=2)
    plans = np.reshape(list(itertools.product((0, 1), repeat=8)), (-1, 4, 2))
    least = min(network.bill(rates, plan, start).cost.sum() for plan in plans)
    assert network.bill(rates, Oracles(network).optimum(rates, start), start).cost.sum() == pytest.approx(
        least
    )


def test_a_bill_by_hand():
    bill = Network(Costs.of(2, max_load=0.8)).bill(np.array([[1, 0.6]]), np.array([[1, 0]]), np.array([0, 1]))
    macro = 0.6 * 0.7476 / 3
    power, delay = 160 + 216 * 0.8 + 1080 * macro, 50 * 4 + 150 * macro / (1 - macro)
    assert np.ravel(bill) == pytest.approx([power + 100 + delay, power, 100, delay, 0])


def test_the_agent_sees_only_past_rates_and_a_day_is_truncated_not_ended(make_scene):
    scene = make_scene("train", games=2)
    traffic = Generated(CellularSettings()).take(8, 96)
    plan = np.random.default_rng(0).integers(2, size=(96, 10))
    step, rewards = scene.reset(7), []
    for slot, on in enumerate(plan):
        assert step.obs["rates"][1] == pytest.approx(traffic[slot : slot + HISTORY])
        step = scene.step(np.array([on, on]))
        rewards.append(step.reward[1])
        assert (step.terminated[1], step.truncated[1]) == (False, slot % 48 == 47)
    assert step.final_obs["on"][1].tolist() == step.obs["on"][1].tolist() == plan[-1].tolist()
    assert scene.evaluate(Scripted(plan), 2, 8, None).returns.sum() == pytest.approx(sum(rewards), rel=1e-5)
    days = list(csv.DictReader(Path("days.csv").read_text().splitlines()))
    assert [day["day"] for day in days] == ["1", "2"]
    assert float(days[1]["cost"]) == pytest.approx(step.metrics["cost"][0], abs=0.01)
    assert float(days[1]["optimum"]) < float(days[1]["all_on"])


def test_patterns_stay_drift_or_jump():
    def changes(traffic):
        days = Generated(CellularSettings(traffic=traffic, change_days=10, noise=0)).take(0, 48 * 20)[
            HISTORY:
        ]
        return np.abs(np.diff(days.reshape(20, -1), axis=0)).max(1)

    assert changes("stationary").max() < 1e-9
    assert np.flatnonzero(changes("sudden") > 1e-9).tolist() == [9]
    assert 0 < changes("slow").min() <= changes("slow").max() < changes("sudden").max() / 3


def test_the_noise_is_correlated_across_days_too():
    noisy, calm = (Generated(CellularSettings(cells=200, noise=each)).take(0, 480) for each in (0.003, 0))
    noise = noisy - calm
    assert (noise[1:] - 0.95 * noise[:-1]).std(1) == pytest.approx(0.003, rel=0.2)


def test_evaluation_keeps_to_the_part_of_a_trace_that_training_never_sees(make_scene):
    rates = np.random.default_rng(0).permutation(480 * 2).reshape(480, 2) / 1000  # no number twice
    np.savetxt("t.csv", rates, "%.3f", ",")
    scene = make_scene("train", games=8, trace="t.csv")
    steps = [scene.reset(0), *(scene.step(np.ones((8, 2))) for _ in range(400))]
    seen = {round(float(each), 3) for step in steps for each in step.obs["rates"].ravel()}
    assert seen == set(rates[:384].ravel())

    trained_on = scene.pinned["cellular.trained_on"]
    judge = make_scene(trace="t.csv", trained_on=trained_on)
    judge.start()
    all_on = np.ones((96, 2))
    played = judge.evaluate(Scripted(all_on), 20, 0, None)
    assert played.lengths.tolist() == [48, 48]
    assert played.metrics["cost"].mean() == pytest.approx(judge.network.bill(rates[384:], all_on).cost.mean())
    with pytest.raises(anna.InputError, match="trained on some of the slots"):
        make_scene(trace="t.csv", trained_on=trained_on, held_out=0.5).start()
    with pytest.raises(anna.InputError, match="cells is 3"):
        make_scene(trace="t.csv", cells=3)
    np.savetxt("t.csv", rates[:10], "%.3f", ",")
    with pytest.raises(anna.InputError, match="too few"):
        make_scene(trace="t.csv")
