import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from anna.core.errors import InputError, RunError, SceneLostError
from tests.platforms import ON_WINDOWS
from tests.processes import has_ended, wait_for
from tests.training.adapters.envs import CRASH, DIE, HANG, QUIT, READ, REFUSE, WAIT, started

HANGING_TRAINER = """
import numpy as np
from tests.training.adapters.envs import HANG, started
scene = started("Clock", num_envs=1, workers=1)
scene.reset(0)
scene.step(np.array([HANG]))
"""


def test_workers_play_as_one_process_does_and_outlast_ctrl_c():
    before = set(psutil.Process().children())
    with closing(started("Clock", num_envs=4, workers=2)) as spread:
        local, workers = started("Clock", num_envs=4), set(psutil.Process().children()) - before
        assert (spread.games, spread.group_count, len(workers)) == (4, 2, 2)
        spread.reset(0)
        spread.send(np.array([WAIT, WAIT]), 1)  # never received
        assert (spread.reset(7).obs == local.reset(7).obs).all()
        for worker in () if ON_WINDOWS else workers:  # tests/windows presses the key itself
            worker.send_signal(signal.SIGINT)
        for actions in np.random.default_rng(0).choice([QUIT, WAIT], (10, 4)):
            ours, theirs = spread.step(actions), local.step(actions)
            for field in ("obs", "reward", "terminated", "truncated", "final_obs", "success"):
                np.testing.assert_array_equal(getattr(ours, field), getattr(theirs, field))
    assert not any(worker.is_running() for worker in workers)


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (CRASH, RunError, "(?s)exit code 1.*ZeroDivisionError: the clock broke.*worker-0.log"),
        (DIE, RunError, "exit code 15" if ON_WINDOWS else "killed by signal"),
        (REFUSE, InputError, "No such move.\nTry another."),
    ],
)
def test_a_workers_failure_is_told(action, error, words):
    with closing(started("Clock", num_envs=1, workers=1)) as scene:
        scene.reset(0)
        with pytest.raises(error, match=words):
            scene.step(np.array([action]))


def test_a_stuck_worker_dies_with_a_killed_trainer():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", HANGING_TRAINER], env=environment) as trainer:
        try:
            wait_for(Path("hanging").exists)
            family = psutil.Process(trainer.pid).children(recursive=True)
        finally:
            trainer.kill()
    assert family
    wait_for(lambda: all(map(has_ended, family)))


def test_a_scene_can_import_scipy_and_use_standard_input_while_its_worker_awaits_a_call():
    with closing(started("Clock", num_envs=1, workers=1)) as scene:
        scene.reset(0)
        assert scene.step(np.array([READ])).reward == 1


def test_a_worker_that_hangs_is_a_lost_game(monkeypatch):
    with closing(started("Clock", num_envs=1, workers=1)) as scene:
        scene.reset(0)
        hours = itertools.count(time.monotonic(), 3600)  # one passes at each look at the clock
        clock = SimpleNamespace(monotonic=hours.__next__, sleep=time.sleep)
        monkeypatch.setattr("anna.training.adapters.workers.time", clock)
        with pytest.raises(SceneLostError, match="stalled"):
            scene.step(np.array([HANG]))
