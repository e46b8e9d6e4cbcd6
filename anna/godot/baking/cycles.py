"""Finding the cycle in a collider's recorded motion.

A pose is 4 rows: the x, y and z axes, and the origin. `reach` is a collider's extent from its origin.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.spatial.transform import Rotation

STILL = 0.005  # metres that a collider may move and still count as still
_TOLERANCE = 0.02  # metres by which two cycles may differ
_JITTER_TICKS = 2  # timers and tweens end on whole ticks, so a cycle may come early or late
_RUN_INS = (0.1, 0.35)  # fractions of a recording to skip, while the motion settles into its cycle
_NEAR_MATCH = 0.1  # a lag whose mean squared gap is over this share of the variance is not a period
_MOST_CANDIDATES = 40
_LONGEST_SPIN = 36_000  # ticks


def marks(poses: np.ndarray, reach: float) -> np.ndarray:
    """Flatten each pose to 12 numbers in metres, so that rotation and translation are comparable."""
    return (poses * np.array([[reach], [reach], [reach], [1]])).reshape(-1, 12)


def strays(poses: np.ndarray, pose: np.ndarray, reach: float) -> np.ndarray:
    """For each of `poses`, roughly the collider's distance in metres from `pose`. NaN counts as far."""
    return np.nan_to_num(abs(marks(poses, reach) - marks(pose, reach)).max(axis=1), nan=np.inf)


def is_rigid(poses: np.ndarray, reach: float) -> bool:
    """Whether the collider keeps the size and shape that it has at the first pose."""
    if not np.isfinite(poses).all():
        return False
    turns = np.linalg.pinv(poses[0, :3]) @ poses[:, :3]
    stretch = abs(turns @ turns.transpose(0, 2, 1) - np.eye(3)).max() / 2
    return bool(stretch * reach < _TOLERANCE and stretch < 0.1 and (np.linalg.det(turns) > 0).all())


def rigid_motions(start: np.ndarray, poses: np.ndarray) -> tuple[Rotation, np.ndarray]:
    """Return the rotations and translations that take a collider from `start` to each of `poses`."""
    turns = Rotation.from_matrix((np.linalg.pinv(start[:3]) @ poses[:, :3]).transpose(0, 2, 1))
    return turns, poses[:, 3] - turns.apply(start[3])


def find_track(poses: np.ndarray, reach: float) -> np.ndarray | None:
    """Return one cycle of the per-tick `poses` as an `Actor.track`, or None if they do not repeat."""
    poses = _without_flickers(poses, reach)
    points = marks(poses, reach)
    for run_in in _RUN_INS:
        if period := find_period(points[int(run_in * len(points)) :]):
            return _resample(poses, points, period)
    return None


def find_period(points: np.ndarray) -> float | None:
    """Return the shortest period of the per-tick `points`, or None without two full cycles."""
    if np.ptp(points, axis=0).max() < STILL:
        return None
    gaps = _gaps_by_lag(points)
    lags = np.arange(2, len(points) // 2)
    is_dip = (gaps[lags] < gaps[lags - 1]) & (gaps[lags] <= gaps[lags + 1])
    for lag in lags[is_dip & (gaps[lags] < _NEAR_MATCH * points.var(axis=0).sum())][:_MOST_CANDIDATES]:
        period = _refine(gaps, lag)
        if _repeats(points, period):
            return period
    return None


def find_spin(poses: np.ndarray, reach: float) -> np.ndarray | None:
    """Return the `Actor.track` of a steady rotation, even one too slow to repeat in `poses`, or None."""
    first = int(_RUN_INS[0] * len(poses))
    turns, shifts = rigid_motions(poses[first], poses[first:])
    rate = (turns[1:] * turns[:-1].inv()).as_rotvec().mean(axis=0)  # radians a tick
    if np.linalg.norm(rate) < 2 * np.pi / _LONGEST_SPIN:
        return None
    offsets = (np.eye(3) - turns.as_matrix()).reshape(-1, 3)
    centre = np.linalg.lstsq(offsets, shifts.ravel(), rcond=1e-3)[0]

    def poses_at(ticks: np.ndarray) -> np.ndarray:
        pivot = np.outer([0, 0, 0, 1], centre)
        matrices = Rotation.from_rotvec(np.outer(ticks - first, rate)).as_matrix()
        return (poses[first] - pivot) @ matrices.transpose(0, 2, 1) + pivot

    if strays(poses_at(np.arange(first, len(poses))), poses[first:], reach).max() > _TOLERANCE:
        return None
    period = 2 * np.pi / float(np.linalg.norm(rate))
    return _track(poses[0], poses_at(np.linspace(0, period, round(period), endpoint=False)))


def _without_flickers(poses: np.ndarray, reach: float) -> np.ndarray:
    """Smooth over single ticks spent elsewhere, as a stray key at the start of a looping animation causes."""
    points = marks(poses, reach)
    steps, across = abs(np.diff(points, axis=0)).max(axis=1), abs(points[2:] - points[:-2]).max(axis=1)
    usual = np.quantile(steps, 0.9)
    flickers = 1 + np.flatnonzero(
        np.minimum(steps[1:], steps[:-1]) > 3 * np.maximum(across, usual) + _TOLERANCE
    )
    smooth = poses.copy()
    smooth[flickers] = (poses[flickers - 1] + poses[flickers + 1]) / 2
    return smooth


def _gaps_by_lag(points: np.ndarray) -> np.ndarray:
    """Return, for each lag n, the mean squared distance between points that are n ticks apart."""
    count = len(points)
    centred = points - points.mean(axis=0)
    size = fft.next_fast_len(2 * count, real=True)
    products = fft.irfft((abs(fft.rfft(centred, size, axis=0)) ** 2).sum(axis=1), size)[:count]
    squares = (centred**2).sum(axis=1)
    sums = squares.cumsum()[::-1] + squares[::-1].cumsum()[::-1]
    return (sums - 2 * products) / np.arange(count, 0, -1)


def _refine(gaps: np.ndarray, lag: int) -> float:
    """The period to a fraction of a tick, from the minima of `gaps` at 1, 2, 4 and more cycles."""
    period, cycles = float(lag), 1
    while cycles == 1 or cycles * period + 3 < 0.6 * len(gaps):
        near = round(cycles * period)
        lowest = near - 1 + int(gaps[near - 1 : near + 2].argmin())
        before, at, after = gaps[lowest - 1 : lowest + 2]
        bend = before - 2 * at + after
        period = (lowest + (np.clip((before - after) / (2 * bend), -0.5, 0.5) if bend > 0 else 0)) / cycles
        cycles *= 2
    return float(round(period) if abs(period - round(period)) * cycles < 0.05 else period)


def _repeats(points: np.ndarray, period: float) -> bool:
    """Whether the last `period` ticks of motion match every earlier cycle. A slow drift does not."""
    ticks = np.arange(len(points))
    later = np.rint(ticks + (ticks[-1] - ticks) // period * period).astype(int)
    window = 2 * _JITTER_TICKS + 1
    low, high = (extreme(points, window, axis=0)[later] for extreme in (minimum_filter1d, maximum_filter1d))
    # Across a jump back to the start, one cycle may get a step further than the other.
    slack = np.quantile(abs(np.diff(points, axis=0)), 0.9, axis=0) + _TOLERANCE
    misses = ((points < low - slack) | (points > high + slack)).any(axis=1)
    return not misses[later < len(points) - _JITTER_TICKS].any()


def _resample(poses: np.ndarray, points: np.ndarray, period: float) -> np.ndarray:
    """Return the last full cycle as an `Actor.track` that starts in phase with the first pose."""
    start = ((len(poses) - 1) // period - 1) * period
    ticks = start + np.linspace(0, period, round(period), endpoint=False)
    before, share = ticks.astype(int), ticks % 1
    steps = np.pad(abs(np.diff(points, axis=0)).max(axis=1), 1)
    is_jump = steps[before + 1] > 3 * np.maximum(steps[before], steps[before + 2])
    share = np.where(is_jump, share.round(), share)[:, None, None]
    return _track(poses[0], poses[before] * (1 - share) + poses[before + 1] * share)


def _track(start: np.ndarray, poses: np.ndarray) -> np.ndarray:
    turns, shifts = rigid_motions(start, poses)
    return np.c_[shifts, turns.as_quat(canonical=True)].astype(np.float32)
