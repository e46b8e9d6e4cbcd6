import errno
import json
import os
import shlex
from pathlib import Path

import pytest
from filelock import FileLock

import anna
from anna.training.models.model_file import read_model
from tests.toys import Cues, Toys

MODEL = Path("agents/models/anna_table.zip")


def metrics(run_dir):
    return [json.loads(line) for line in Path(run_dir, "metrics.jsonl").read_text().splitlines()]


def fault(name, at):
    return "--set", f"fault={name}", "--set", f"fault_at={at}"


def test_a_run_learns_and_leaves_its_record(toy_cli):
    result = toy_cli("train --scene cues --json").json
    assert (result["timesteps"], result["resumed_from"], result["engine"]) == (400, 0, "python")
    assert result["steps_per_second"] == pytest.approx(400 / result["seconds"])
    assert toy_cli("eval --json --model", result["model"]).json["success_rate"] == 1

    record = json.loads(Path(result["run_dir"], "run.json").read_text())
    assert record["status"] == "finished"
    assert record["settings"]["scene"] == {"value": "cues", "source": "flag"}
    last = metrics(result["run_dir"])[-1]
    assert (last["steps"], last["episode/count"], last["episode/length"]) == (400, 96, 4)
    assert last["episode/return"] == last["episode/right"]
    assert json.loads(MODEL.with_suffix(".meta.json").read_text())["scene"] == "cues"
    assert Path("agents/runs/.gdignore").exists()


def test_the_seed_decides_the_model_and_a_replaced_one_is_kept(toy_cli):
    models = []
    for seed in (1, 1, 2):
        toy_cli("train --scene cues --seed", seed)
        models.append(MODEL.read_bytes())
    assert models[0] == models[1] != models[2]
    assert MODEL.with_suffix(".previous.zip").read_bytes() == models[1]
    assert len(list(Path("agents/runs").glob("*/run.json"))) == 3


def test_a_signal_saves_and_a_bare_resume_goes_on(toy_cli, stop_signal):
    stopped = toy_cli(
        "train --scene cues --set length=2 --model-out out/m --json", *fault(stop_signal.name, 80), code=130
    )
    assert "step 88" in stopped.json["error"]
    assert read_model(Path("out/m.zip")).manifest.timesteps == 88

    result = toy_cli("train --resume --json").json
    assert (result["resumed_from"], result["timesteps"]) == (88, 400)
    assert result["model"] == str(Path("out/m.zip").absolute())
    last = metrics(result["run_dir"])[-1]
    assert (last["learner/updates"], last["episode/length"], last["learner/progress"]) == (100, 2, 0.98)


def test_a_second_ctrl_c_stops_at_once(toy_cli):
    toy_cli("train --scene cues --run-dir run", *fault("SIGINT SIGINT", 80), code=130)
    assert not Path("run/checkpoints").exists()
    assert json.loads(Path("run/run.json").read_text())["status"] == "interrupted"


@pytest.mark.parametrize(
    ("name", "code", "message", "saved"),
    [("nan", 1, "diverged", 200), ("crash", 1, "crashed", 240), ("SIGINT", 130, "Interrupted", 248)],
)
def test_a_run_that_ends_badly_loses_nothing(toy_cli, name, code, message, saved):
    toy_cli("train --scene cues")
    before = MODEL.read_bytes()
    failed = toy_cli("train --scene cues --run-dir run --checkpoint-every 100", *fault(name, 240), code=code)
    assert message in failed.err
    assert MODEL.read_bytes() == before
    assert read_model(max(Path("run/checkpoints").iterdir())).manifest.timesteps == saved


def test_resume_passes_over_a_damaged_checkpoint_and_can_extend_a_run(toy_cli):
    toy_cli("train --scene cues --run-dir run --checkpoint-every 80")
    checkpoints = sorted(Path("run/checkpoints").iterdir())
    assert len(checkpoints) == 3
    checkpoints[-1].write_bytes(b"torn")
    result = toy_cli("train --run-dir run --resume --timesteps 800 --json").json
    assert (result["resumed_from"], result["timesteps"]) == (320, 800)


def test_resuming_a_finished_run_displaces_no_model(toy_cli):
    toy_cli("train --scene cues --run-dir run")
    toy_cli("train --scene cues --seed 1")
    before = {path: path.read_bytes() for path in MODEL.parent.iterdir()}
    outcome = toy_cli("train --run-dir run --resume --json")
    assert "Raise --timesteps" in outcome.err
    assert (outcome.json["resumed_from"], outcome.json["timesteps"]) == (400, 400)
    assert {path: path.read_bytes() for path in MODEL.parent.iterdir()} == before
    toy_cli("train --run-dir run --resume --model-out copy.zip")
    assert read_model(Path("copy.zip")).manifest.timesteps == 400


def test_a_bare_resume_takes_the_latest_run_that_matches(toy_cli):
    wanted = toy_cli("train --scene cues --json").json["run_dir"]
    toy_cli("train --scene drawn")
    assert toy_cli("train --scene cues --resume --json").json["run_dir"] == wanted
    assert "no run of mirage" in toy_cli("train --scene mirage --resume", code=2).err


def test_a_run_folder_is_not_shared(toy_cli):
    toy_cli("train --scene cues --run-dir run")
    assert "already holds a run" in toy_cli("train --scene cues --run-dir run", code=2).err
    assert "a run of table on cues" in toy_cli("train --scene drawn --run-dir run --resume", code=2).err
    with FileLock("run/.lock"):
        assert "Another anna" in toy_cli("train --run-dir run --resume --timesteps 1k", code=2).err


def test_init_model_starts_from_its_weights_and_settings(toy_cli):
    toy_cli("train --scene cues --action-repeat 3 --set shift=1 --model-out first.zip")
    result = toy_cli("train --init-model first.zip --timesteps 8 --json").json
    assert (result["timesteps"], result["resumed_from"]) == (8, 0)
    assert read_model(MODEL).manifest.action_repeat == 3
    assert anna.load(MODEL, plugins=[Toys()]).predict([0, 1, 2]).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--algo sac", "These take such actions: a2c"),
        ("--algo tabel", "Did you mean 'table'"),
        ("--model-out file/m.zip", "Cannot write the model"),
        ("--model-out .", "it is a folder"),
        ("--run-dir file", "as a run folder"),
        ("--opponent self", "one team"),
        ("--timesteps 0", "greater than or equal to 1"),
        ("--set seed", "KEY=VALUE"),
        ("--init-model file", "not a model"),
        ("--resume --run-dir nowhere", "holds no run"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(toy_cli, monkeypatch, flags, message):
    monkeypatch.setattr(Cues, "start", lambda self: pytest.fail("the scene started"))
    Path("file").write_text("text")
    assert message in toy_cli(f"train --scene cues {flags}", code=2).err
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_an_absent_device_is_refused(toy_cli, monkeypatch):
    monkeypatch.setattr("anna.core.system.machine.accelerators", list)
    assert "no cuda device" in toy_cli("train --scene cues --device cuda", code=2).err


def test_the_scene_is_closed_when_it_fails_to_start(toy_cli, monkeypatch):
    closed = []
    monkeypatch.setattr(Cues, "close", lambda self: closed.append(self))
    toy_cli("train --scene mirage --engine godot --godot-bin broken", code=1)
    assert len(closed) == 2  # it is opened once before that, for its spaces


def test_the_same_jobs_from_python(caplog):
    class Faulty(anna.Listener):
        def on_progress(self, progress):
            raise ValueError("no luck")

    trained = anna.train(
        "cues", timesteps="0.8k", length=2, cpu_threads=1, plugins=[Toys()], listeners=[Faulty()]
    )
    assert "no luck" in caplog.text
    assert list(trained.run_dir.glob("tensorboard/events.*"))
    score = anna.evaluate(trained.model, episodes=10, cpu_threads=1, plugins=[Toys()])
    assert (trained.timesteps, score.episodes, score.success_rate, score.mean_length) == (800, 10, 1, 2)
    model = anna.load(trained.model, plugins=[Toys()])
    assert model.predict(2) == 2
    with pytest.raises(anna.MisfitError, match=r"observes Discrete\(3\)"):
        model.predict([[1, 2]])


def test_in_a_read_only_project_the_hint_names_another_folder_and_works(toy_cli, monkeypatch, tmp_path):
    os_open, tries = os.open, []

    def refuse_in_project(path, *arguments, **options):
        if not Path(path).is_relative_to(project):
            return os_open(path, *arguments, **options)
        tries.append(path)
        assert len(tries) < 100
        raise PermissionError(errno.EACCES, "Permission denied")

    (project := tmp_path / "game").mkdir()
    monkeypatch.chdir(project)
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "my home")
    monkeypatch.setattr(os, "open", refuse_in_project)  # root may write anywhere
    flags = toy_cli("train --scene cues", code=2).err.partition("as with ")[2].strip(".\n")
    toy_cli("train --scene cues", *(word.strip('"') for word in shlex.split(flags, posix=False)))
    assert not list(project.iterdir())
