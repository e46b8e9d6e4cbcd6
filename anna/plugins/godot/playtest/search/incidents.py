"""What can go wrong in a run: a script error, a crash, a freeze, or a fall out of the world or through it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anna.godot.tapes.replaying import ASTRAY, Replay
from anna.godot.tapes.session import CRASH, FREEZE, Run
from anna.nav.level import Level
from anna.nav.levels.view import View
from anna.nav.pilot import X, Y, Z
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.search.games import Games

LOST_SECONDS = 10.0  # out of the world, with no respawn
_BELOW, _BESIDE = 5.0, 10.0  # metres beyond the level's colliders
_UNMAPPED_DEPTH = 300.0
_RECENT = 3.0  # seconds within which a touch may have caused an incident


@dataclass(frozen=True)
class Incident:
    step: int  # by which it has happened
    finding: LevelFinding

    @property
    def key(self) -> str:
        return f"{self.finding.kind} {self.finding.name or ''}".strip()


class Lookout:
    """`hollow` lists the bodies that are drawn and have no collision: see looks.gd."""

    def __init__(
        self, level: Level | None, view: View, tick_rate: int, start: np.ndarray, hollow: Sequence[Any]
    ) -> None:
        self._view, self._rate = view, tick_rate
        self.hollow = {path: (np.array(low), np.array(high)) for path, low, high in hollow}
        self._low, self._high = np.full(3, -np.inf), np.full(3, np.inf)
        corners = level.triangles.reshape(-1, 3) if level else np.zeros((0, 3))
        if not view.is_top_down:
            lowest = corners[:, Y].min(initial=start[Y]) if level else start[Y] - _UNMAPPED_DEPTH
            self._low[Y] = lowest - _BELOW
        elif level:
            walls = np.vstack(
                (level.triangles[np.ptp(level.triangles[..., Y], axis=1) > 0].reshape(-1, 3), start)
            )
            self._low[[X, Z]] = walls[:, [X, Z]].min(axis=0) - _BESIDE
            self._high[[X, Z]] = walls[:, [X, Z]].max(axis=0) + _BESIDE

    def is_outside(self, feet: Sequence[float]) -> bool:
        return bool(((feet < self._low) | (feet > self._high)).any())

    def seconds_outside(self, run: Run) -> float:
        """For how long the run has been out of the world at its end."""
        step = len(run.feet) - 1
        while step > 0 and self.is_outside(run.feet[step]):
            step -= 1
        return (run.ticks - run.clock[step]) / self._rate if run.feet else 0.0

    def incidents(self, run: Run) -> Iterator[Incident]:
        last = len(run.steps) - 1
        for error, step in run.errors.items():
            yield self._at(run, step, "script_error", name=error.place or "a script", detail=error.message)
        if run.end in (CRASH, FREEZE) and run.steps:
            detail = "the game stopped answering" if run.end == FREEZE else "the engine ended abnormally"
            yield self._at(run, last, run.end, detail=detail)
        if not run.end and self.seconds_outside(run) >= LOST_SECONDS:
            yield self._leaving(run)
        yield from self._falls_through(run)

    def _at(self, run: Run, step: int, kind: str, **facts: Any) -> Incident:
        since = run.clock[step] - (_RECENT + 4) * self._rate  # an error is timed only to within a leg
        recent = [(at, name) for at, name in run.touches if at <= step and run.clock[at] >= since]
        position = np.array(run.feet[recent[-1][0] if recent else step])
        nodes = tuple(name for _, name in recent[-1:])
        return Incident(step, LevelFinding(kind=kind, position=position, nodes=nodes, **facts))

    def _leaving(self, run: Run) -> Incident:
        steps = range(len(run.feet) - 1, -1, -1)
        step = next((n for n in steps if run.grounded[n] and not self.is_outside(run.feet[n])), 0)
        position, feet = np.array(run.feet[step]), np.array(run.feet)
        if self._view.is_top_down:  # where it passed the outermost walls
            within = (feet > self._low + _BESIDE) & (feet < self._high - _BESIDE)
            position = feet[np.flatnonzero(within.all(axis=1)).max(initial=0)]
        how = "walks out of the level" if self._view.is_top_down else "falls out of the level from here"
        detail = f"the player {how}, and is not back after {LOST_SECONDS:g} s"
        return Incident(
            len(run.steps) - 1, LevelFinding(kind="out_of_bounds", position=position, detail=detail)
        )

    def _falls_through(self, run: Run) -> Iterator[Incident]:
        if self._view.is_top_down or not self.hollow or len(run.feet) < 2:
            return
        feet = np.array(run.feet)
        is_cut = np.isin(np.arange(1, len(feet)), run.teleports)
        for path, (low, high) in list(self.hollow.items()):
            for step in np.flatnonzero(
                (feet[:-1, Y] >= high[Y] - 0.1) & (feet[1:, Y] < high[Y] - 0.1) & ~is_cut
            ):
                before, after = feet[step], feet[step + 1]
                point = before + (after - before) * (before[Y] - high[Y] + 0.1) / (before[Y] - after[Y])
                landing = next((n for n in range(step + 1, len(feet)) if run.grounded[n]), len(feet) - 1)
                is_within = ((point >= low - 1e-3) & (point <= high + 1e-3))[[X, Z]].all()
                # A prop with no collision stands on a floor, and the player lands on that.
                if is_within and feet[step : landing + 1, Y].min() < low[Y] - 0.5:
                    yield Incident(landing, _false_floor(path, point))
                    break


def lost_floor(replay: Replay, games: Games, drawn_at: Callable[[np.ndarray], str]) -> LevelFinding | None:
    """A tape that drops where it once walked, through what is still drawn, has lost its floor's collision."""
    tape, run, is_astray = replay.tape, replay.run, replay.strays > ASTRAY
    if not is_astray.any() or len(tape.route) < len(tape.steps) or tape.seen_as.is_top_down:
        return None
    course, first = tape.seen_as.in_metres(tape.route), int(is_astray.argmax())
    ticks = sum(step.ticks for step in tape.steps[: first + 1])
    row = min(int(np.searchsorted(run.clock, ticks)), len(run.feet) - 1)
    for number in range(max(0, first - 6), first + 1):
        point = course[number]
        has_dropped = run.feet[row][Y] < point[Y] - ASTRAY / 2
        has_walked = abs(point[Y] - course[max(0, number - 1), Y]) < 0.05
        if has_dropped and has_walked and (path := drawn_at(point)):
            facts = {"reaches": (), "leads_to": "", "shows": f"fell_through {path}"}
            shown = tape.model_copy(update={"steps": games.steps_of(run, row), **facts})
            return replace(_false_floor(path, point), confirmed=True, tape=shown)
    return None


def _false_floor(path: str, position: np.ndarray) -> LevelFinding:
    detail = "it looks like floor, and has no collision"
    return LevelFinding(kind="fell_through", position=position, name=path, nodes=(path,), detail=detail)
