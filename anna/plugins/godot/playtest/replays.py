"""Replays: short runs that try to reproduce a playtest finding, in Godot or in anna's own simulation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from anna import Policy
from anna.nav.paths.grid import Grid
from anna.nav.pilot import CONTROL_WIDTH, FALL_SPEED, FORWARD, GROUNDED, HAZARD, JUMP, TURN, X, Y, Z
from anna.nav.scene import NavigationScene
from anna.nav.task import Rules
from anna.plugins.godot.playtest.play import Played, play
from anna.toolkit.playing import with_restarts

ATTEMPTS = 16
_SECONDS = 2.5
_LONGEST_RUN_UP = 6.0  # metres


@dataclass(frozen=True)
class Dashes:
    """A scripted test of a finding: each agent moves straight from its start to its aim, and stops."""

    starts: np.ndarray
    aims: np.ndarray
    take_offs: np.ndarray | None  # where each agent jumps while sprinting; None to walk
    holds: Callable[[np.ndarray], bool]  # whether the sensor data, by agent and step, confirms the finding


@dataclass(frozen=True)
class Reruns:
    seeds: np.ndarray
    holds: Callable[[Played], bool]


Replay = Dashes | Reruns


def spread(count: int) -> np.ndarray:
    """`ATTEMPTS` indices, spread evenly over `range(count)`."""
    return np.linspace(0, count - 1, ATTEMPTS).round().astype(int)


def no_crossing(rules: Rules, here: np.ndarray, there: np.ndarray) -> Dashes:
    """Build a test that passes if no jump from the grid nodes `here` lands on the grid nodes `there`."""
    grid = rules.routes.walkable.grid
    gaps, nearest = KDTree(grid.points[here]).query(grid.points[there])
    close = np.flatnonzero(gaps <= gaps.min() + 1)
    close = close[spread(len(close))]
    starts, ends = grid.points[here[nearest[close]]], grid.points[there[close]]

    def holds(senses: np.ndarray) -> bool:
        return not np.isin(_stood_on(grid, senses, rules.body.step_height), there).any()

    return Dashes(_run_ups(rules, here, starts, ends), _beyond(starts, ends, 0.5), starts, holds)


def _run_ups(rules: Rules, floor: np.ndarray, take_offs: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Starting points on `floor` for a run-up to each jump. Every second attempt has no run-up."""
    metres = min(rules.sprint_speed**2 / (2 * rules.body.acceleration), _LONGEST_RUN_UP)
    points = rules.routes.walkable.grid.points[floor]
    behind = _beyond(ends, take_offs, metres * np.resize([0, 1, 0, 0.5], len(ends)))
    gaps, nearest = KDTree(points).query(behind)
    is_floor = gaps < rules.routes.walkable.grid.cell
    return np.where(is_floor[:, None], np.where([False, True, False], points[nearest], behind), take_offs)


def going_down(rules: Rules, starts: np.ndarray, ends: np.ndarray) -> Dashes:
    """Build a test that passes if walking to or just past any of `ends` leads to a fall or a hazard."""
    chosen = spread(len(starts))
    starts, ends = starts[chosen], ends[chosen]

    def holds(senses: np.ndarray) -> bool:
        is_falling = senses[:, :, Y] < starts[:, None, Y] - 2 * rules.body.height
        return bool((is_falling | (senses[:, :, HAZARD] > 0)).any())

    further = np.resize(rules.body.radius * np.array([0, 0.5, 1, 2, 3]), ATTEMPTS)
    return Dashes(starts, _beyond(starts, ends, further), None, holds)


def run_replays(scene: NavigationScene, policy: Policy, replays: Sequence[Replay]) -> list[bool]:
    dashes = [replay for replay in replays if isinstance(replay, Dashes)]
    reruns = [replay for replay in replays if isinstance(replay, Reruns)]
    verdicts: dict[int, bool] = {}
    if dashes:
        take_offs = [np.full_like(d.starts, np.nan) if d.take_offs is None else d.take_offs for d in dashes]
        rows = np.vstack(
            [np.hstack((d.starts, d.aims, own)) for d, own in zip(dashes, take_offs, strict=True)]
        )
        waves = (rows[first : first + scene.rows] for first in range(0, len(rows), scene.rows))
        senses = np.concatenate([with_restarts(scene, partial(_dash, scene, wave)) for wave in waves])
        verdicts |= {
            id(d): d.holds(own) for d, own in zip(dashes, np.split(senses, len(dashes)), strict=True)
        }
    if reruns:
        played = play(scene, policy, np.concatenate([r.seeds[spread(len(r.seeds))] for r in reruns]))
        verdicts |= {id(r): r.holds(played[n * ATTEMPTS : (n + 1) * ATTEMPTS]) for n, r in enumerate(reruns)}
    return [verdicts[id(replay)] for replay in replays]


def _dash(scene: NavigationScene, wanted: np.ndarray) -> np.ndarray:
    """Run scripted moves and return the sensor data. A row of `wanted` is start, aim, take-off (or NaN)."""
    rules, orders = scene.tasks[0].rules, np.resize(wanted, (scene.rows, wanted.shape[1]))
    starts, aims, take_offs = np.hsplit(orders, 3)
    leaps = ~np.isnan(take_offs[:, X])
    last_stretch, has_jumped = np.hypot(*(aims - take_offs).T[[X, Z]]), ~leaps
    # A body that is slow to get going, or jumps again in the air, takes longer.
    seconds = _SECONDS + min(2 * rules.sprint_speed / rules.body.acceleration, 3) + 0.7 * rules.body.air_jumps
    yaws = np.arctan2(starts[:, X] - aims[:, X], starts[:, Z] - aims[:, Z])
    poses, active = np.column_stack((starts, yaws)).astype(np.float32), np.arange(scene.rows) < len(wanted)
    groups = [(task.pilots, rows) for task, rows in zip(scene.tasks, scene.groups, strict=True)]
    track = [np.vstack([pilots.place(np.arange(pilots.count), poses[rows]) for pilots, rows in groups])]
    for _ in range(max(2, round(seconds / rules.step_seconds))):
        left = aims - track[-1][:, :3]
        ahead = -np.sin(yaws) * left[:, X] - np.cos(yaws) * left[:, Z]
        controls = np.zeros((scene.rows, CONTROL_WIDTH), np.float32)
        speeds = np.where(ahead > 0.02, ahead / rules.step_seconds, 0)
        controls[:, FORWARD] = np.minimum(speeds, rules.sprint_speed * np.where(leaps, 1, 0.5))
        is_due = ~has_jumped & (ahead < last_stretch + 0.5 * rules.sprint_speed * rules.step_seconds)
        has_jumped |= is_due
        is_held = (track[-1][:, GROUNDED] < 0) | (track[-1][:, FALL_SPEED] < 0)
        controls[:, JUMP] = is_due | (leaps & is_held)
        controls[:, TURN] = yaws * rules.level.view.is_2d
        for pilots, rows in groups:
            pilots.drive(controls[rows], active[rows])
        track.append(np.vstack([pilots.sense() for pilots, _ in groups]))
    return np.stack(track[1:], axis=1)[active]


def _stood_on(grid: Grid, senses: np.ndarray, tolerance: float) -> np.ndarray:
    is_alive = np.cumsum(senses[:, :, HAZARD], axis=1) == 0
    return grid.nearest(senses[is_alive & (senses[:, :, GROUNDED] > 0)][:, :3], tolerance)


def _beyond(starts: np.ndarray, ends: np.ndarray, metres: float | np.ndarray) -> np.ndarray:
    way = (ends - starts) * (1, 0, 1)
    return ends + way * (metres / np.maximum(np.linalg.norm(way, axis=1), 1e-6))[:, None]
