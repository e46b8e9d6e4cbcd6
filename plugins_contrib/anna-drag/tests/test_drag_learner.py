import json
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import anna
import anna.cli
import anna.testing
from anna_drag.agent import Agent
from anna_drag.estimators import Fitting, LoadMap
from anna_drag.settings import DragSettings, Pace
from anna_drag.updates import Updates


@pytest.fixture
def cli(capfd):
    def run(line, *more, code=0):
        capfd.readouterr()
        exit_code = anna.cli.main([*line.split(), *map(str, more), "--cpu-threads", "1"])
        out, err = capfd.readouterr()
        assert exit_code == code, err
        return err if code else json.loads(out) if "--json" in line else out

    return run


def test_it_keeps_the_contracts():
    assert {finding.status for finding in anna.testing.check("drag", cells=3, cpu_threads=1)} == {"ok"}


def test_it_learns_to_beat_the_best_fixed_action(cli):
    cli("train --scene drag --timesteps 8000 --set network_scale=0.25 --model-out m.zip")
    result = cli("eval --model m.zip --episodes 5 --json")
    others = {name: score["cost"] for name, score in result["baselines"].items()}
    assert list(others) == ["all_on", "all_off", "best_fixed", "q_learning", "myopic", "optimum"]
    assert others["optimum"] <= others["myopic"] < result["cost"] < others["best_fixed"]
    assert result["cost_ratio_to_optimum"] == pytest.approx(result["cost"] / others["optimum"])
    assert result["cost_ratio_to_all_on"] == pytest.approx(result["cost"] / others["all_on"])
    assert result["cost"] == pytest.approx(result["power"] + result["switching"] + result["delay"])
    assert Image.open(result["picture"]).size == (800, 700)
    assert "estimates the delay cost" in cli("eval --model m.zip --set cost=throughput", code=2)


def test_a_hundred_cells_run_without_the_exact_baselines(cli):
    cli("train --scene drag --set cells=100 --num-envs 2 --timesteps 8 --model-out m.zip")
    text = cli("eval --model m.zip --episodes 1 --max-steps 6")
    assert "q learning" in text
    assert "to optimum" not in text
    assert all(f"Left out {name}: 100 cells" in text for name in ("best fixed", "myopic", "optimum"))


def test_the_reference_profile_trains_on_a_trace_that_the_model_finds_again(cli, monkeypatch):
    np.savetxt("t.csv", np.random.default_rng(0).random((96, 3)), "%.3f", ";")
    own = "--set trace=t.csv --set cost=throughput --set max_load=0.9 --set critic_layers=3"
    model = cli(f"train --profile drag-reference --timesteps 70 {own} --json")["model"]
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert anna.evaluate(model, baselines=False, cpu_threads=1).episodes == 1


def test_it_refuses_another_scene_and_repeated_actions(cli):
    assert "--action-repeat" in cli("train --scene drag --action-repeat 2", code=2)
    assert "drag needs" in cli("train --scene gym:CartPole-v1 --algo drag", code=2)


def test_the_settings_shape_the_networks():
    agent = Agent(10, DragSettings(network_scale=1, critic_layers=3, batch_norm=False))
    assert [each.out_features for each in agent.critic.judging.linears] == [200, 100, 50]
    assert not any("norms" in name for name in agent.state_dict())
    assert agent.actor(np.full((1, 20), 0.5, np.float32)).min() > 0.97  # every cell starts on
    pace = Pace(updates=10, ramp_slots=64)
    assert [pace.updates_at(slot) for slot in (4, 127, 128, 9000)] == [1, 1, 2, 10]


@pytest.mark.parametrize(
    ("name", "reference"), [("adam", torch.optim.Adam), ("rmsprop", torch.optim.RMSprop)]
)
def test_an_estimators_update_descends_the_squared_error(name, reference):
    torch.manual_seed(0)
    own = LoadMap(3, DragSettings(shortcuts=False, batch_norm=False, network_scale=0.05))
    other, (rates, on), loads = deepcopy(own), torch.rand(2, 8, 3), torch.rand(8, 4)
    fitting, optimizer = Fitting(own, name), reference(other.parameters(), lr=0.01)
    for _ in range(3):
        optimizer.zero_grad()
        (loss := torch.nn.functional.mse_loss(other(rates, on), loads)).backward()
        optimizer.step()
        assert fitting.update((rates, on), loads, 0.01) == pytest.approx(loss.item() ** 0.5)
    torch.testing.assert_close(own.state_dict(), other.state_dict(), atol=1e-4, rtol=0)


def test_with_many_cells_a_full_macro_cell_is_estimated_as_full():
    load_map, rates = LoadMap(100, DragSettings()), torch.full((2, 100), 0.6)
    on = (torch.arange(100) >= torch.tensor([[0], [30]])).float()
    assert load_map(rates, on)[:, 0].tolist() == [0, 1]


def test_it_stores_what_was_played_with_clipped_loads_and_reports_no_error_before_training(make_scene):
    scene, agent = make_scene("probe", games=16), Agent(10, DragSettings())
    updates, random = Updates(agent), np.random.default_rng(0)
    step, reports = scene.reset(0), []
    updates.replay.begin(anna.Step.first(agent.state(step.obs), 16))
    for slot in range(48):
        before, step = step, scene.step(np.zeros((16, 10)))
        updates.remember(before.obs, step, agent.state(step.obs))
        if slot in (0, 47):
            reports.append(updates.run(slot, 100, random))
    assert reports[0] == {}
    assert {"train/predictor_error", "train/load_map_error", "train/critic_loss"} <= set(reports[1])
    assert updates.load_map.ring["2"].max() == pytest.approx(scene.network.costs.max_load)
    batch = updates.replay.sample(500, random)
    assert not batch.actions.any()
    assert (batch.discounts == 0.5).all()  # the end of a day cuts no bootstrap
    assert batch.returns.min() == -0.25


def test_the_harness_takes_targets_under_another_cost():
    settings = {"max_load": 0.9, "rounds": 1, "episodes": 1, "cells": 3}
    assert anna.harness(["drag:16"], max={"cost": 1e9}, **settings).targets_met
