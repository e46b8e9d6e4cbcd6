import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

from anna.sweeps.trials.jobs import TrialJob
from anna.sweeps.trials.local import LocalPool


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return met


def trials():
    return json.loads(Path("s/sweep.json").read_bytes())["trials"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_trials_run_at_once_die_with_the_sweep_and_are_resumed(dial):
    line = 'sweep --scene dial --sweep-dir s --vary fault=["harmless"] --confirm-seeds 0 --parallel 2'
    Path("anna.toml").write_text('knack.fault = "hang"')
    sweep = psutil.Popen([sys.executable, "-m", "anna", *line.split()], stdout=subprocess.DEVNULL)
    try:
        wait_for(lambda: Path("hanging").exists() and trials()[-1]["status"] == "done")
        children = sweep.children(recursive=True)
    finally:
        sweep.kill()
        sweep.wait()
    assert children
    wait_for(lambda: all(map(has_ended, children)))
    hung, finished = trials()
    assert hung["status"] == "running"

    Path("go on").touch()
    result = dial("sweep --resume --sweep-dir s --json").json
    assert result["counts"] == {"done": 2}
    assert result["trials"][1] == finished


def test_a_trial_that_is_killed_has_failed_and_says_how():
    pool, before = LocalPool(1), psutil.Process().children(recursive=True)
    pool.start(TrialJob(name="a", settings={}), Path("a"))
    assert pool.free_slots() == 0
    (supervisor,) = (each for each in psutil.Process().children() if each not in before)
    wait_for(supervisor.children)[0].kill()
    (outcome,) = wait_for(lambda: pool.poll(0))
    assert (outcome.status, outcome.cause) == ("failed", "Its process was killed by signal 9.")
    assert pool.free_slots() == 1
