"""A game with no window is a batch job, and plays exactly as it otherwise would."""

import os
import sys

import numpy as np
import pytest

from anna.core.system.processes import start_supervised
from anna.godot import process
from tests.conftest import engine_path
from tests.godot.levels import WALK, Sketch, descendants, place, play

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.sched_getscheduler(0) != os.SCHED_OTHER,
    reason="only an ordinary process on Linux starts batch jobs",
)


def policies_and_trace(sketch):
    before = descendants()
    with sketch.pilots(repeat=4) as pilots:
        place(pilots, (0, 0, 0, 0))
        trace = play(pilots, WALK, 30)
        threads = [thread.id for each in descendants() - before for thread in each.threads()]
        return set(map(os.sched_getscheduler, threads)), trace


def test_a_batch_job_gives_the_same_trace_among_tumbling_crates(tmp_path, monkeypatch):
    sketch = Sketch(tmp_path / "game", engine_path("godot4"))
    sketch.floor()
    for number in range(6):
        sketch.box(f"Crate{number}", (1, 1, 1), (0.2 * number, 1 + 1.1 * number, -6), "RigidBody")
    policies, trace = policies_and_trace(sketch)
    assert policies == {os.SCHED_BATCH}
    assert trace[-1, 0, 2] > -11  # the crates have held the pilot up

    def start_as_usual(command, batch, **options):
        return start_supervised(command, **options)

    monkeypatch.setattr(process, "start_supervised", start_as_usual)
    usual_policies, usual_trace = policies_and_trace(sketch)
    assert os.SCHED_OTHER in usual_policies
    assert np.array_equal(trace, usual_trace)
