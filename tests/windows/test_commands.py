"""anna.exe, used as a user would: stopped by Ctrl-C, and continued with the commands that it prints."""

import json
import subprocess
from pathlib import Path

import psutil

from tests.processes import has_ended, wait_for

RUN = Path("Tom's runs & more", "first")


def pasted(output, label, more=""):
    """Run in cmd.exe the command that `output` gives after `label`, and return what it prints."""
    line = output.partition(label)[2].splitlines()[0]
    done = subprocess.run(f"{line} {more}", shell=True, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


def interrupt(started):
    """Press Ctrl-C, and return the output once the command and all that it started have ended."""
    family = psutil.Process(started.pid).children(recursive=True)
    started.ctrl_c()
    output = started.output(130)
    assert "Traceback" not in output
    wait_for(lambda: all(map(has_ended, family)))
    return output


def training(console, flags):
    endless = "anna train --timesteps 100M --checkpoint-every 1k --no-verify"
    started = console(*endless.split(), *flags.split(), "--run-dir", RUN, "--model-out", RUN / "my model")
    wait_for(lambda: any(RUN.glob("checkpoints/*.zip")) or started.poll())
    return started


def test_train_ctrl_c_resume_eval_and_export(console):
    stopped = interrupt(training(console, "--scene arena --engine twin"))
    steps = int(max(RUN.glob("checkpoints/*.zip")).stem.removeprefix("step_"))
    assert f"step {steps:,}" in stopped

    finished = pasted(stopped, "Continue with:", f"--timesteps {steps + 2000}")
    assert json.loads((RUN / "run.json").read_bytes())["result"]["resumed_from"] == steps

    score = pasted(finished, "Next:", "--episodes 4 --no-baselines --picture paths.png --json")
    assert json.loads(score)["episodes"] == 4
    assert Path("paths.png").exists()

    for kind, file in (("onnx", "*.onnx"), ("gdscript", "*.gd")):
        model = RUN / "my model.zip"
        console("anna", "export", "--model", model, "--format", kind, "--out", Path(kind, "a")).output(0)
        assert any(Path(kind).rglob(file))


def test_ctrl_c_spares_the_workers_until_the_run_is_saved(console):
    stopped = interrupt(training(console, "--scene gym:CartPole-v1 --set workers=2"))
    assert "Saved" in stopped
    assert [log.read_text() for log in RUN.rglob("worker-*.log")] == ["", ""]


def test_a_sweep_is_interrupted_and_resumed(console):
    line = "anna sweep --scene gym:CartPole-v1 --timesteps 2k --vary gamma=[0.9,0.99] --confirm-seeds 0"
    started = console(*line.split(), "--parallel", "1", "--eval-episodes", "2", "--sweep-dir", RUN)
    wait_for(lambda: any(RUN.rglob("run.json")) or started.poll())
    assert json.loads(pasted(interrupt(started), "Continue with:", "--json"))["counts"] == {"done": 2}


def test_a_soak_is_detached_from_its_console(console):
    line = "anna go harden --black random --white random --size 5"
    started = console(*line.split(), "--out-dir", RUN)
    games = RUN / "games.jsonl"
    wait_for(lambda: "Stop:" in Path("console.log").read_text())
    try:
        started.ctrl_c()
        started.communicate()
        size = games.stat().st_size
        wait_for(lambda: games.stat().st_size > size)
    finally:
        stopped = pasted(Path("console.log").read_text(), "Stop:")
    assert stopped.startswith("Stopped")
