from types import SimpleNamespace

import numpy as np
import pytest

import anna
from anna.training.runs.monitor import Monitor
from anna.training.runs.recent import RECENT_EPISODES
from anna.training.runs.run import FineTuningRun, StageRun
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
    assert (monitor.episodes, monitor.recent_means()) == (2, {})
    monitor.send(np.array([0, 1]), 0)
    monitor.receive(0)
    assert monitor.recent_means() == {"return": 0.5, "length": 2, "success_rate": 0, "right": 0.5}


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


class Errands(anna.SimpleScene):
    """Whatever is played, a share of the episodes succeed in 1 to 10 steps, and the others time out."""

    observation_space = action_space = Cues.action_space
    episode_limit = 50

    def __init__(self, games, share):
        self.games, self._share = games, share

    def reset(self, seed):
        self._random, self._ages = np.random.default_rng(seed), np.zeros(self.games, int)
        self._lengths = self._draw()
        return anna.Step.first(np.zeros(self.games), self.games)

    def step(self, actions):
        self._ages += 1
        ended, quick = self._ages == self._lengths, self._lengths < 50
        self._ages[ended], self._lengths = 0, np.where(ended, self._draw(), self._lengths)
        obs = np.zeros(self.games)
        return anna.Step(obs, np.float32(ended & quick), ended & quick, ended & ~quick, obs, quick)

    def _draw(self):
        quick = self._random.random(self.games) < self._share
        return np.where(quick, self._random.integers(1, 11, self.games), 50)


@pytest.mark.parametrize(("games", "seeds"), [(2000, 1), (50, 20)])
def test_a_policy_that_never_changes_has_a_level_curve_even_across_a_reset(games, seeds):
    def curve(seed):
        monitor = Monitor(Errands(games, 0.5))
        for tick in range(240):
            if tick % 120 == 0:
                monitor.reset(seed + tick)
            monitor.step(None)
            if means := monitor.recent_means():
                yield means["success_rate"], means["return"], means["length"] / 55.5

    curves = np.array([list(curve(seed)) for seed in range(seeds)])
    assert np.abs(curves.mean(axis=0) - 0.5).max() < 0.06
    assert curves.shape[1] == 240 - 49


@pytest.mark.parametrize(("share", "passes"), [(0.5, False), (0.97, True)])
def test_until_success_is_not_fooled_by_the_first_episodes_and_need_not_wait_for_the_last(share, passes):
    monitor, budget = Monitor(Errands(500, share)), {"total_steps": 20_000, "stage_steps": 20_000}
    run = StageRun(monitor, seed=0, steps=0, success_target=0.9, deadline=np.inf, **budget)
    monitor.reset(0)
    while run.remaining:
        monitor.step(None)
        run.tick(500)
    assert run.seems_to_succeed == passes


def test_a_copy_that_never_ends_is_not_waited_for_beyond_the_limit():
    scene = Errands(100, 0.5)
    scene.episode_limit = 20
    monitor = Monitor(scene)
    monitor.reset(0)
    for _ in range(21):
        assert not monitor.recent_means()
        monitor.step(None)
    assert monitor.recent_means()
