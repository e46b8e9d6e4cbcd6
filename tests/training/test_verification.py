import json
from pathlib import Path

import pytest

from anna.core.seeds import Stream
from tests.toys import Mirage, TableLearner


def verification(cli, flags=""):
    result = cli(f"train --scene mirage --model-out m.zip --json {flags}").json
    assert result["timesteps"] == 400
    return result["verification"]


def real_success(cli):
    return cli("eval --model m.zip --engine godot --no-baselines --json").json["success_rate"]


def test_a_faithful_stand_in_gives_both_figures(toy_cli):
    result = verification(toy_cli)
    assert [(result[side]["engine"], result[side]["success_rate"]) for side in ("stand_in", "real")] == [
        ("twin", 1),
        ("godot", 1),
    ]
    assert (result["verified"], result["fine_tuning"]) == (True, None)
    assert json.loads(Path("m.meta.json").read_text())["verification"] == result
    assert verification(toy_cli, "--no-verify") is None


def test_a_gap_is_closed_by_fine_tuning_on_other_seeds(toy_cli, monkeypatch):
    Path("m.zip").write_text("the user's model")
    streams, reset = [], Mirage.reset
    monkeypatch.setattr(Mirage, "reset", lambda self, seed: streams.append(seed >> 29) or reset(self, seed))
    result = verification(toy_cli, "--set shift=1 --set verify_episodes=8")
    train, tune, select, report = Stream
    assert streams == [train, report, report, select, tune, select, report]
    assert (result["fine_tuning"]["before"]["success_rate"], result["fine_tuning"]["kept"]) == (0, True)
    assert result["real"]["success_rate"] == real_success(toy_cli) == 1
    assert Path("m.previous.zip").read_text() == "the user's model"


@pytest.mark.parametrize("value", [-1.0, float("nan")])
def test_fine_tuning_that_does_not_help_is_undone(toy_cli, monkeypatch, value):
    learn = TableLearner.learn

    def spoil(self, scene, run):
        learn(self, scene, run)
        if scene.engine == "godot":
            self.table = self.table * value

    monkeypatch.setattr(TableLearner, "learn", spoil)
    assert verification(toy_cli, "--set shift=1")["real"]["success_rate"] == 0
    assert toy_cli("eval --model m.zip --no-baselines --json").json["success_rate"] == 1


@pytest.mark.parametrize(
    ("engine", "words"), [("absent", "Install the engine"), ("broken", "The engine crashed")]
)
def test_a_check_that_cannot_run_leaves_an_unverified_model(toy_cli, engine, words):
    text = toy_cli("train --scene mirage --model-out m.zip --godot-bin", engine).out
    assert "twin (stand-in)" in text
    assert "unverified" in text
    assert words in text
    assert real_success(toy_cli) == 1
