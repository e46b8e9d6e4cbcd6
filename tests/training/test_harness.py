import json
from pathlib import Path

import numpy as np
import pytest

import anna
from anna.core.seeds import Stream
from anna.training.models.model_file import read_model
from tests.toys import Cues, TableLearner, Toys

RUN = "harness --stage cues:400 --output-prefix out/a --eval-episodes 8 --fast-success-target 0"
RIGHT, WRONG, ONE_ACTION = np.eye(3), np.roll(np.eye(3), 1, axis=1), np.eye(3)[[0, 0, 0]]


def summary():
    return json.loads(Path("out/a_summary.json").read_text())


@pytest.fixture
def scripted(monkeypatch):
    """Have each round end with a given table. Returns the tables that the rounds began with."""

    def script(*tables):
        began_with, ends = [], iter(tables)

        def learn(self, scene, run):
            began_with.append(self.table.tolist())
            self.table = next(ends).copy()
            run.tick(run.remaining)

        monkeypatch.setattr(TableLearner, "learn", learn)
        return began_with

    return script


def test_it_stops_once_the_targets_are_met_and_writes_every_round(toy_cli, monkeypatch):
    streams, reset = [], Cues.reset
    monkeypatch.setattr(Cues, "reset", lambda self, seed: streams.append(seed >> 29) or reset(self, seed))
    outcome = toy_cli(f"{RUN} --rounds 5 --seed 7 --strict")
    assert "Round 2 of 5" in outcome.out
    assert "meets every target" in outcome.out
    train, _, select, report = Stream
    assert streams == [select, train, select, train, select, report, report]
    assert sorted(path.name for path in Path("out").glob("*.zip")) == ["a_best.zip", "a_r1.zip", "a_r2.zip"]

    written = summary()
    assert (written["targets_met"], written["rounds_completed"], written["timesteps_total"]) == (True, 2, 800)
    assert [(each["round"], each["seed"]) for each in written["history"]] == [(1, 7), (2, 8)]
    assert written["best_metrics"] == pytest.approx(
        {
            "success_rate": 1,
            "mean_return": 4,
            "mean_length": 4,
            "avg_reward": 4,
            "avg_len": 4,
            "steps": 32,
            "avg_success_len": 4,
            "fast_success_score": 0,
            "max_action_fraction": 11 / 32,
            "right": 4,
            "score": 2.3 + 0.15 * 4 / 250,
        }
    )
    assert read_model(Path(written["best_model"])).manifest.timesteps == 400


def test_unmet_targets_fail_only_a_strict_run_which_can_go_on(toy_cli):
    assert not toy_cli(f"{RUN} --rounds 1 --max right=3 --json").json["targets_met"]
    strict = toy_cli("harness --resume --rounds 2 --strict --json", code=3).json
    assert "right <= 3" in strict["error"]
    assert (strict["resumed_from"], strict["rounds_completed"]) == (400, 2)


@pytest.mark.parametrize(("bad", "words"), [(WRONG, "regressed"), (ONE_ACTION, "collapsed to one action")])
def test_a_bad_round_is_undone(toy_cli, scripted, bad, words):
    began_with = scripted(RIGHT, bad, bad)
    assert f"Round 2 {words}. Going back to the weights of round 1." in toy_cli(RUN).err
    assert began_with[2] == RIGHT.tolist()
    assert read_model(Path("out/a_best.zip")).weights["table"].tolist() == RIGHT.tolist()
    assert read_model(Path("out/a_r3.zip")).weights["table"].tolist() == bad.tolist()


def test_a_collapse_with_nothing_to_go_back_to_loosens_the_weights(toy_cli, scripted):
    began_with = scripted(ONE_ACTION, RIGHT)
    assert "halfway" in toy_cli(RUN).err
    assert began_with[1] == (ONE_ACTION / 2).tolist()
    assert [each["collapsed"] for each in summary()["history"]] == [True, False]


def test_a_scene_extends_the_metrics_and_brings_default_targets(toy_cli, monkeypatch):
    own = lambda self, episodes, common: {"direction_score": common["success_rate"] / 2, "score": 9}  # noqa: E731
    monkeypatch.setattr(Cues, "summarise", own)
    assert "misses: direction_score >= 0.62." in toy_cli(f"{RUN} --rounds 1").out
    assert summary()["best_score"] == 9


def test_a_scene_with_no_success_is_ranked_by_its_return():
    result = anna.harness(
        ["gym:Pendulum-v1:64"], algo="a2c", rounds=2, episodes=1, max_steps=5, cpu_threads=1
    )
    assert len(result.standings.rounds) == 2
    metrics = result.standings.best.metrics
    assert metrics.keys() == {"mean_return", "mean_length", "avg_reward", "avg_len", "steps", "score"}
    assert metrics["score"] == max(each.metrics["avg_reward"] for each in result.standings.rounds)
    with pytest.raises(anna.GateError):
        anna.harness(["cues:8"], rounds=1, min={"right": 5}, strict=True, plugins=[Toys()], cpu_threads=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--min rigth=1", "Did you mean 'right'? Its metrics are: avg_len,"),
        ("--wall-contact-max 0.1", "cues has no metric 'wall_touch_ratio'"),
        ("--min right", "--min needs KEY=VALUE"),
        ("--max right=few", "valid number"),
        ("--max-model-mb 0.0001", "before any training"),
        ("--rounds 0", "harness.rounds"),
    ],
)
def test_bad_input_is_refused_before_any_training(toy_cli, scripted, flags, message):
    scripted()
    assert message in toy_cli(f"{RUN} {flags}", code=2).err
    assert not Path("out").exists()


def test_metrics_leave_out_idle_games_and_steps_that_no_episode_has(toy_cli):
    line = "harness --stage cues:400 --rounds 1 --eval-episodes 1 --eval-max-steps 900 --set length=3 --json"
    metrics = toy_cli(line).json["best_metrics"]
    assert metrics["max_action_fraction"] == pytest.approx(1 / 3)
    assert (metrics["success_rate"], metrics["fast_success_score"]) == (1, 0)


def test_a_model_that_fails_in_the_real_scene_misses_its_target(toy_cli):
    line = "harness --stage mirage:400 --rounds 1 --fast-success-target 0 --set fine_tune_seconds=0 --strict"
    toy_cli(line)
    assert "in godot" in toy_cli(line, "--set", "shift=1", code=3).err
