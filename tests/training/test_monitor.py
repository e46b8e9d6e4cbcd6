from types import SimpleNamespace

import numpy as np

from anna.training.runs.monitor import RECENT_EPISODES, Monitor
from anna.training.runs.run import FineTuningRun
from tests.toys import CUES, Cues, CueSettings


def monitored(games):
    scene = Cues(SimpleNamespace(settings=CueSettings(length=2), run=SimpleNamespace(num_envs=games)))
    return scene, Monitor(scene)


def test_groups_are_counted_apart():
    scene, monitor = monitored(4)
    assert (monitor.unwrapped, monitor.groups, monitor.episode_limit) == (scene, scene.groups, 2)
    obs = monitor.reset(0).obs
    monitor.send(obs[:2], 0)
    monitor.receive(0)
    obs = obs[2:]
    for _ in range(2):
        monitor.send((obs + 1) % CUES, 1)
        obs = monitor.receive(1).obs
    assert monitor.episodes == 2
    assert monitor.recent_means() == {"return": 0, "length": 2, "success_rate": 0, "right": 0}


def test_means_forget_old_episodes_and_a_reset_forgets_unfinished_ones():
    _, monitor = monitored(RECENT_EPISODES)
    monitor.reset(0)
    for _ in range(3):
        monitor.step(np.zeros(monitor.rows, int))
    obs = monitor.reset(0).obs
    for _ in range(2):
        obs = monitor.step(obs).obs
    assert monitor.recent_means() == {"return": 2, "length": 2, "success_rate": 1, "right": 2}


def test_fine_tuning_ends_by_the_clock_and_never_reaches_the_end_of_a_schedule(monkeypatch):
    clock = iter([0, 59, 61])
    monkeypatch.setattr("anna.training.runs.run.perf_counter", lambda: next(clock))
    run = FineTuningRun(monitored(2)[1], seed=0, steps=1000, most=1000, time_limit=60)
    run.tick(10)
    assert run.remaining == 990
    run.tick(10)
    assert run.remaining == 0
    assert 0.5 < run.progress < 1
