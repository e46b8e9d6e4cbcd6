"""`until_plateau`, on the toy scene."""

from pathlib import Path

import numpy as np
import pytest

import anna
from anna.training.courses.plateau import _checks_since_a_rise
from anna.training.models.model_file import read_model
from anna.training.runs.position import Check
from tests.toys import TableLearner

TRAIN = "train --scene cues --set until_plateau=true --timesteps 2000 --run-dir run --json"


def checks():
    state = read_model(max(Path("run/checkpoints").glob("*.zip"))).state
    return [(each["steps"], each["success"]) for each in state["position"]["plateau"]["checks"]]


@pytest.fixture
def forgetful(toy_cli, monkeypatch):
    """Start from a model that answers two cues of three, and learn only wrong answers."""
    toy_cli("train --scene cues --set length=1 --model-out good.zip")
    table = np.array([[1.0, 0, 0], [0, 1, 0], [1, 0, 0]])
    monkeypatch.setattr(TableLearner, "update", lambda self, *step: setattr(self, "table", table))
    toy_cli("train --scene cues --set length=1 --model-out fair.zip")
    monkeypatch.setattr(TableLearner, "update", lambda self, *step: setattr(self, "table", -np.eye(3)))
    return f"{TRAIN} --init-model fair.zip"


def test_it_stops_once_success_is_enough_and_stays_stopped(toy_cli):
    run = toy_cli(TRAIN)
    assert (run.json["timesteps"], run.json["stopped_early"], run.json["started_from"]) == (400, True, None)
    assert "Stopping at step 400 on cues, since 100.0% success is enough" in run.err
    assert checks() == [(0, 0), (400, 1)]
    assert "stopped at step 400" in toy_cli("train --resume --run-dir run").err
    assert toy_cli("train --resume --run-dir run --set until_plateau=false --json").json["timesteps"] == 2000


def test_the_saved_model_is_never_worse_than_the_start(toy_cli, forgetful):
    run = toy_cli(forgetful)
    assert "success has stopped rising" in run.err
    assert [steps for steps, _ in checks()] == [0, 400, 800, 1200]
    assert run.json["training_means"]["success_rate"] == checks()[0][1] > 0.6
    assert anna.load(run.json["model"], plugins=toy_cli.plugins).predict([0, 1, 2]).tolist() == [0, 1, 0]


def test_the_checks_and_the_best_weights_survive_an_interruption(toy_cli, forgetful):
    toy_cli(f"{forgetful} --set fault=SIGINT --set fault_at=600", code=130)
    run = toy_cli("train --resume --run-dir run --set fault=none --json").json
    assert (run["resumed_from"], run["timesteps"], run["stopped_early"]) == (608, 1200, True)
    assert run["started_from"] == str(Path("fair.zip").absolute())
    assert anna.load(run["model"], plugins=toy_cli.plugins).predict([0, 1, 2]).tolist() == [0, 1, 0]


def test_each_stage_of_a_curriculum_has_its_own_checks(toy_cli):
    run = toy_cli("curriculum --stage cues:2000 --stage mirage:2000 --set until_plateau=true --json").json
    assert (run["timesteps"], [stage["success_rate"] for stage in run["stages"]]) == (400, [1, 1])


def test_slow_gains_add_up_and_a_scene_without_success_goes_by_its_return():
    def since(*scores):
        return _checks_since_a_rise([Check(steps=0, success=s, mean_return=r, means={}) for s, r in scores])

    assert since((0.5, 0), (0.506, 9), (0.512, 9)) == 0
    assert since((0.5, 0), (0.4, 9), (0.505, 9)) == 2
    assert since((None, -10), (None, -9), (None, -8.99)) == 1
