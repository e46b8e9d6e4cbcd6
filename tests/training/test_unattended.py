import errno
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from anna.core.system.locks import try_lock
from anna.training.models.model_file import read_model
from tests.platforms import ON_WINDOWS
from tests.toys import Cues, TableLearner

HARNESS = "harness --stage cues:80 --stage cues:160 --rounds 2 --output-prefix out/a --eval-episodes 8"


class Killed(BaseException):
    """Nothing in anna catches it."""


def assert_whole(prefix="out/a"):
    """The harness ended exactly as if nothing had happened to it."""
    history = json.loads(Path(f"{prefix}_summary.json").read_text())["history"]
    assert [(each["round"], each["timesteps_total"]) for each in history] == [(1, 240), (2, 480)]
    last = read_model(max(Path("run/checkpoints").glob("*.zip")))
    assert (last.manifest.timesteps, last.state["learner"]["updates"]) == (480, 120)


def fail_at_write(monkeypatch, count, error):
    """Raise in place of the write of a file with this number, and of all after it."""
    writes, replace = itertools.count(1), Path.replace

    def failing(self, target):
        if next(writes) >= count:
            raise error
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", failing)


def test_a_killed_process_resumes_in_the_right_round_and_stage(toy_cli):
    code = "import sys, anna.cli as c, tests.toys as t; c.main(sys.argv[1:], c.Registry([t.Toys()]))"
    flags = f"{HARNESS} --run-dir run --checkpoint-every 40 --set fault=SIGKILL --set fault_at=416"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    killed = subprocess.run(
        [sys.executable, "-c", code, *flags.split()], env=environment, capture_output=True
    )
    assert killed.returncode == (signal.SIGTERM if ON_WINDOWS else -signal.SIGKILL)

    outcome = toy_cli("harness --resume --run-dir run --set fault=none --json")
    assert outcome.json["resumed_from"] == 400
    assert "Round 2, stage 2 of 2" in outcome.err
    assert "stage 1 of 2" not in outcome.err
    assert_whole()


def test_a_kill_between_any_two_writes_loses_nothing(toy_cli, monkeypatch, tmp_path):
    for count in itertools.count(2):
        Path(tmp_path, f"{count}/out").mkdir(parents=True)
        monkeypatch.chdir(tmp_path / str(count))
        Path("out/a_best.zip").write_text("the user's model")
        with monkeypatch.context() as patch:
            fail_at_write(patch, count, Killed)
            try:
                toy_cli(f"{HARNESS} --run-dir run")
                break
            except Killed:
                pass
        toy_cli("harness --resume --run-dir run")
        assert_whole()
        assert Path("out/a_best.previous.zip").read_text() == "the user's model"
        assert read_model(Path("out/a_best.zip"))
    assert count > 20


def test_a_full_disk_stops_the_run_and_keeps_the_last_checkpoint(toy_cli, monkeypatch):
    with monkeypatch.context() as patch:
        fail_at_write(patch, 3, OSError(errno.ENOSPC, "No space left on device"))
        stopped = toy_cli(f"{HARNESS} --run-dir run", code=1)
    assert "No space left" in stopped.err
    assert "Continue with: anna harness --resume --run-dir run" in stopped.err
    assert [path.name for path in Path("run/checkpoints").iterdir()] == ["step_000000000080.zip"]
    toy_cli("harness --resume --run-dir run")
    assert_whole()


def test_nan_stops_the_run_and_keeps_the_best_model(toy_cli):
    assert "diverged" in toy_cli(f"{HARNESS} --run-dir run --set fault=nan --set fault_at=360", code=1).err
    assert read_model(Path("out/a_best.zip")).manifest.timesteps == 240
    toy_cli("harness --resume --run-dir run --set fault=none")
    assert_whole()


def test_a_signal_during_an_evaluation_saves(toy_cli, monkeypatch, stop_signal):
    with monkeypatch.context() as patch:
        patch.setattr(TableLearner, "act", lambda *_: signal.raise_signal(stop_signal))
        stopped = toy_cli(f"{HARNESS} --run-dir run", code=130)
    saved = Path("out/a_interrupted.zip")
    assert f"Saved {saved}" in stopped.err
    assert read_model(saved).manifest.timesteps == 240
    toy_cli("harness --resume --run-dir run")
    assert_whole()


def test_a_failed_run_goes_on_from_its_last_checkpoint_but_not_for_ever(toy_cli, monkeypatch):
    flags = f"{HARNESS} --set retries=2 --set fault=nan --set fault_at=360"
    assert toy_cli(flags, code=1).err.count("Going on from the last checkpoint") == 2

    misbehave, faults = TableLearner.misbehave, iter([True, False])
    monkeypatch.setattr(TableLearner, "misbehave", lambda self: next(faults) and misbehave(self))
    toy_cli(f"{flags} --run-dir run")
    assert_whole()


def test_the_time_limit_ends_a_run_with_a_model_and_it_can_go_on(toy_cli):
    result = toy_cli("curriculum --stage cues:80 --stage cues:80 --max-hours 1e-12 --json").json
    assert (result["out_of_time"], read_model(Path(result["model"])).manifest.timesteps) == (True, 8)
    result = toy_cli("curriculum --resume --max-hours 1 --json").json
    assert (result["out_of_time"], result["resumed_from"], result["timesteps"]) == (False, 8, 160)


def test_a_reward_that_is_not_finite_leaves_a_checkpoint_that_resumes(toy_cli, monkeypatch):
    receive, calls = Cues.receive, itertools.count()

    def once_nan(self, group):
        step = receive(self, group)
        step.reward[0] = np.nan if next(calls) == 40 else step.reward[0]
        return step

    monkeypatch.setattr(Cues, "receive", once_nan)
    assert "not finite" in toy_cli("train --scene cues --algo ppo --timesteps 800", code=1).err
    assert toy_cli("train --resume --json").json["timesteps"] == 800


def test_a_fault_in_a_scene_keeps_its_traceback_and_the_steps_so_far(toy_cli, monkeypatch):
    with monkeypatch.context() as faulty:
        faulty.setattr(TableLearner, "misbehave", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            toy_cli("train --scene cues --set fault=crash --set fault_at=80")
    assert toy_cli("train --resume --set fault_at=1 --json").json["resumed_from"] == 80


def test_auto_resumes_a_run_that_ran_out_of_time_but_not_one_of_another_seed(toy_cli):
    line = "train --scene cues --timesteps 100M --max-hours 0.00002 --set resume=auto --json"
    first = toy_cli(line).json
    assert first["out_of_time"]
    assert toy_cli(line, "--seed", 2).json["resumed_from"] == 0
    assert toy_cli(line).json["resumed_from"] == first["timesteps"]


def test_resume_takes_the_newest_run_even_before_its_first_checkpoint(toy_cli, monkeypatch):
    toy_cli("train --scene cues")
    with monkeypatch.context() as killing:
        killing.setattr(TableLearner, "learn", lambda *_: signal.default_int_handler(2, None))
        toy_cli("train --scene cues --timesteps 160", code=130)
    resumed = toy_cli("train --resume --json").json
    assert (resumed["resumed_from"], resumed["timesteps"]) == (0, 160)


def test_resuming_a_finished_run_keeps_its_result(toy_cli):
    first = toy_cli("train --scene mirage --run-dir run --json").json
    toy_cli("train --resume --run-dir run")
    assert first["verification"]["verified"]
    assert json.loads(Path("run/run.json").read_text())["result"] == first


def test_two_runs_at_once_never_write_one_model(toy_cli):
    taken = Path("agents/models/anna_table.zip")
    with try_lock(f"model {taken.resolve()}"):
        second = Path(toy_cli("train --scene cues --json").json["model"])
        assert "--model-out" in toy_cli("train --scene cues --model-out", taken, code=2).err
    assert second.is_file()
    assert not taken.exists()


def test_typed_steps_win_over_those_that_a_profile_brings(cli):
    plan = cli("curriculum --profile overnight --timesteps 8k --timesteps-stage2 5k --dry-run --json").json
    assert [stage["timesteps"] for stage in plan["stages"]] == [8000, 5000, 8000]


def test_a_resumed_run_is_not_ended_by_a_budget_below_its_steps(toy_cli):
    toy_cli("train --scene cues --set fault=SIGINT --set fault_at=80", code=130)
    assert "counts the whole run" in toy_cli("train --resume --timesteps 40", code=2).err
    assert toy_cli("train --resume --json").json["timesteps"] == 400
