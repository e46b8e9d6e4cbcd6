"""The period finder, on motions made up from a seed."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from anna.godot.baking import cycles

REACH = 2.0
WAVES = {
    "sine": lambda phase: np.sin(2 * np.pi * phase),
    "shuttle": lambda phase: abs(2 * phase - 1),
    "dwell": lambda phase: np.clip(6 * abs(2 * phase - 1) - 4, 0, 1),
    "jump back": lambda phase: phase,
    "two trips": lambda phase: np.sin(2 * np.pi * phase) ** 2 * np.where(phase < 0.5, 1, 0.8),
}


def posed(origins, turns=None):
    axes = np.eye(3) if turns is None else Rotation.from_rotvec(turns).as_matrix().transpose(0, 2, 1)
    return np.concatenate([np.broadcast_to(axes, (len(origins), 3, 3)), origins[:, None]], axis=1)


def play(track, pose):
    turns = Rotation.from_quat(track[:, 3:])
    return posed(turns.apply(pose[3]) + track[:, :3], (turns * Rotation.from_matrix(pose[:3].T)).as_rotvec())


@pytest.mark.parametrize("wave", WAVES)
def test_any_cycle_is_found_and_kept_in_step_with_the_first_tick(wave):
    random = np.random.default_rng(0)
    for _ in range(25):
        period = np.round(np.exp(random.uniform(np.log(30), np.log(1920))), random.choice([0, 3]))
        start, way, turn = random.normal(0, 50, 3), random.normal(0, 4, 3), random.normal(0, 0.5, 3)
        offset = random.uniform()

        def at(ticks, period=period, start=start, way=way, turn=turn, offset=offset):
            shares = WAVES[wave]((ticks / period + offset) % 1)[:, None]
            return posed(start + shares * way, shares * turn).astype(np.float32).astype(float)

        poses = at(np.arange(max(580, period * random.uniform(2.3, 4))))
        track = cycles.find_track(poses, REACH)
        assert track is not None and abs(len(track) - period) < 0.7, period
        expected = at(np.arange(len(track)) * period / len(track))
        step = np.quantile(cycles.strays(expected[1:], expected[:-1], REACH), 0.95)
        assert np.quantile(cycles.strays(play(track, poses[0]), expected, REACH), 0.9) < 0.01 + step, period


def test_what_does_not_repeat_has_no_track():
    random = np.random.default_rng(0)
    ticks = np.arange(2000)
    for _ in range(10):
        angles = ticks / random.uniform(10, 100)
        for heights in (
            np.cumsum(random.normal(0, 0.02, len(ticks))),
            random.normal(0, 0.02, len(ticks)),
            0.01 * ticks,
            np.clip(ticks - random.integers(1500), 0, 100) / 30,
            np.sin(angles) + ticks / 4000,
            np.sin(angles) * np.exp(-ticks / 2000),
            np.sin(angles * (1 + ticks / 5000)),
            np.sin(np.minimum(angles, angles[1500])),
        ):
            poses = posed(np.outer(heights, [0, 1, 0]))
            assert cycles.find_track(poses, REACH) is None
            assert cycles.find_spin(poses, REACH) is None


def test_a_cycle_may_begin_after_a_run_in():
    ticks = np.arange(1400)
    poses = posed(np.outer(np.where(ticks < 300, 5, np.sin(ticks * 2 * np.pi / 200)), [1, 0, 0]))
    track = cycles.find_track(poses, REACH)
    assert track[:, 0] == pytest.approx(np.sin(ticks[:200] * 2 * np.pi / 200) - 5, abs=1e-3)


def test_a_slow_spin_is_completed_from_a_part_of_its_turn():
    def at(ticks):
        turns = np.outer(ticks * 2 * np.pi / 9000, [0, 0.6, 0.8])
        return posed(Rotation.from_rotvec(turns).apply([4, 1, 0]) + np.array([10, 2, -3]), turns)

    poses = at(np.arange(4000))
    assert cycles.find_track(poses, REACH) is None
    assert play(cycles.find_spin(poses, REACH), poses[0]) == pytest.approx(at(np.arange(9000)), abs=1e-3)
