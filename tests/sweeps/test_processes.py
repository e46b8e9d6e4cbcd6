import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from anna.sweeps.trials.jobs import TrialJob
from anna.sweeps.trials.local import LocalPool
from tests.platforms import ON_WINDOWS
from tests.processes import has_ended, wait_for


def trials():
    return json.loads(Path("s/sweep.json").read_bytes())["trials"]


def trial_processes():
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):  # one that is starting has no command line yet
            if process.cmdline()[1:4] == ["-P", "-m", "anna.sweeps.trials.trial"]:
                found.append(process)
    return found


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
    pool = LocalPool(1)
    pool.start(TrialJob(name="a", settings={}), Path("a"))
    assert pool.free_slots() == 0
    wait_for(lambda: len(trial_processes()) == (2 if ON_WINDOWS else 1))  # there, a launcher and its child
    trial_processes()[0].kill()
    (outcome,) = wait_for(lambda: pool.poll(0))
    ending = "exited with status 15" if ON_WINDOWS else "was killed by signal 9"
    assert (outcome.status, outcome.cause) == ("failed", f"Its process {ending}.")
    assert pool.free_slots() == 1
