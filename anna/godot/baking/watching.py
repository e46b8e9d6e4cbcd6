"""Watching a running level, for as long as it takes to see what each collider does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from anna.godot.baking import cycles
from anna.godot.bridge.game import Game

Role = Literal["fixed", "animatable", "kinematic", "loose", "area"]  # see scripts/baking/roles.gd

LONGEST_PERIOD = 32  # seconds
# The times of the snapshots, in seconds. They are uneven, so that no cycle can hide between them.
_FIRST_TIMES = (0.1, 0.5, 1.2, 2.5, 4.1, 5)
_SETTLING_TIMES = (7.3, 8.6)  # these and the later ones are taken only if something may move
_LATER_TIMES = (9.7, 15.2, 23.1, 33.4, 45.9, 58.3, 72.6)  # the last is over twice LONGEST_PERIOD
_AT_REST = 0.03  # metres that a resting loose body may creep over the last three snapshots


@dataclass(frozen=True, kw_only=True, eq=False)
class Sighting:
    role: Role
    hazard: bool
    form: int  # a hash of everything about the collider except its pose
    pose: np.ndarray  # the x, y and z axes, and the origin


@dataclass(frozen=True, eq=False)
class Snapshot:
    colliders: dict[str, Sighting]  # by path
    moves: dict[str, np.ndarray]  # by path: each pose since the last snapshot, after (collider, tick)
    paths: list[str]
    facts: dict[str, Any]


@dataclass(eq=False)
class History:
    reach: float  # how far it extends from its origin
    sightings: list[Sighting | None]  # by snapshot
    moves: list[np.ndarray] = field(default_factory=list)
    has_moved: bool = False
    track: np.ndarray | None = None  # if it repeats a motion

    @property
    def first(self) -> Sighting:
        assert self.sightings[0]
        return self.sightings[0]

    @property
    def poses(self) -> np.ndarray:
        return np.array([each.pose for each in self.sightings if each])

    @property
    def is_loose(self) -> bool:
        """Whether the body moves freely: under physics, or as a character body with no repeating path."""
        roams = self.first.role == "kinematic" and self.track is None and self.has_moved
        return roams or any(each and each.role == "loose" for each in self.sightings)

    @property
    def has_vanished(self) -> bool:
        return None in self.sightings

    @property
    def has_changed(self) -> bool:
        return any(each and each.form != self.first.form for each in self.sightings)

    @property
    def is_at_rest(self) -> bool:
        poses = self.poses
        if self.has_vanished or not cycles.is_rigid(poses[[0, -1]], self.reach):
            return False
        return bool(cycles.strays(poses[-3:], poses[-1], self.reach).max() < _AT_REST)

    def add(self, sighting: Sighting | None, moves: np.ndarray | None) -> None:
        self.sightings.append(sighting)
        start = self.first.pose
        poses = [sighting.pose[None]] if sighting and sighting.pose.tobytes() != start.tobytes() else []
        if moves is not None:
            self.moves.append(moves)
            poses.append(moves[:, 1:])
        if poses and not self.has_moved and np.isfinite(start).all():  # otherwise the bake leaves it out
            self.has_moved = cycles.strays(np.concatenate(poses), start, self.reach).max() > cycles.STILL

    def poses_by_tick(self, ticks: int) -> np.ndarray:
        rows = np.concatenate(self.moves or [np.zeros((0, 5, 3))])
        poses = np.concatenate([self.first.pose[None], rows[:, 1:]])
        return poses[np.searchsorted(rows[:, 0, 1], np.arange(ticks + 1), side="right")]


class Watch:
    def __init__(self, game: Game, reaches: Mapping[str, float]) -> None:
        self._game = game
        self._tick_rate = game.launch.project.tick_rate
        self._ticks = 0
        self.latest = take_snapshot(game)
        self._first_paths = self.latest.paths
        self.histories = {
            path: History(reaches.get(path, 1.0), [each]) for path, each in self.latest.colliders.items()
        }
        self.arrivals: dict[str, Sighting] = {}  # the colliders that came later, as last seen

    def run(self) -> None:
        for seconds in _FIRST_TIMES:
            self._snapshot_at(seconds)
        if not any(map(_is_unsettled, self.histories.values())):
            return
        for seconds in _SETTLING_TIMES:
            self._snapshot_at(seconds)
        for seconds in _LATER_TIMES:
            self._snapshot_at(seconds)
            # Every collider is judged again, as a short cycle may be part of a longer motion.
            pending = [self._seek_track(history) for history in self.histories.values()]
            if not any(pending):
                return
        for history, is_pending in zip(self.histories.values(), pending, strict=True):
            if is_pending:
                history.track = cycles.find_spin(history.poses_by_tick(self._ticks), history.reach)

    def _snapshot_at(self, seconds: float) -> None:
        ticks = max(round(seconds * self._tick_rate) - self._ticks, 1)
        self._ticks += ticks
        self.latest = seen = take_snapshot(self._game, ticks, self._first_paths)
        for path, history in self.histories.items():
            history.add(seen.colliders.get(path), seen.moves.get(path))
        self.arrivals |= {path: each for path, each in seen.colliders.items() if path not in self.histories}

    def _seek_track(self, history: History) -> bool:
        """Look for a cycle and store it in `history.track`. Return whether to watch the collider longer."""
        history.track = None
        if not _may_be_platform(history):
            return False
        longest = LONGEST_PERIOD * self._tick_rate
        if not history.has_moved:
            return history.first.role != "fixed" and self._ticks < longest
        poses = history.poses_by_tick(self._ticks)
        if not history.moves or not cycles.is_rigid(poses, history.reach):
            return False
        history.track = cycles.find_track(poses, history.reach)
        has_stopped = cycles.strays(poses[-longest:], poses[-1], history.reach).max() < cycles.STILL
        return history.track is None and not has_stopped


def take_snapshot(game: Game, after: int = 0, first_paths: Sequence[str] = ()) -> Snapshot:
    """Advance `after` ticks and read all colliders. `first_paths` is the first snapshot's `paths`."""
    game.send_message({"ask": "look", "after": after})
    facts = game.receive_message()
    listed = facts.pop("colliders")
    poses = game.receive_numbers(12 * len(listed)).reshape(-1, 4, 3).astype(float)
    rows = game.receive_numbers(facts["move_numbers"]).reshape(-1, 5, 3).astype(float)
    paths = [each.pop("path") for each in listed]
    colliders = {
        path: Sighting(**each, pose=pose) for path, each, pose in zip(paths, listed, poses, strict=True)
    }
    numbers = rows[:, 0, 0].astype(int)
    return Snapshot(colliders, {first_paths[n]: rows[numbers == n] for n in np.unique(numbers)}, paths, facts)


def _may_be_platform(history: History) -> bool:
    roles = {each and each.role for each in history.sightings}
    return not (roles & {None, "loose", "area"} or history.first.hazard or history.has_changed)


def _is_unsettled(history: History) -> bool:
    if history.first.role == "loose":
        return not (history.is_at_rest or history.has_vanished)
    return _may_be_platform(history) and (history.first.role != "fixed" or history.has_moved)
