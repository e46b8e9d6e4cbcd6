"""Decides what each run of the search is for, where it begins, and when the search is over."""

import math
import threading
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from random import Random

import numpy as np

from anna.godot.tapes.session import Run
from anna.nav.pilot import UP
from anna.plugins.godot.playtest.search.archive import Archive, Cell, Spot, State, cell_of
from anna.plugins.godot.playtest.search.chart import Chart
from anna.plugins.godot.playtest.search.objectives import EXIT
from anna.plugins.godot.playtest.search.outcome import Objective
from anna.plugins.godot.playtest.search.proofs import Proofs
from anna.plugins.godot.playtest.search.traps import Traps

# Seconds of play. Each grows with the play so far, since a large level needs more.
_PATIENCE = 3000.0  # for a missing objective, since the last progress
_LOOKING_ROUND = 500.0  # for faults, once the objectives are settled
_TOURING = 500.0  # since the best tour was last bettered
_MANY_NEW_CELLS = 5
_SUSPECT_TRIES, _TRIES_TO_GET_IN = 3, 12
_MOST_ESCAPES = 60
_USUAL_SPEED = 5.0


class Purpose(Enum):
    HUNT = auto()  # for objectives that no tape reaches
    WANDER = auto()
    TOUR = auto()  # of all objectives in one run
    COVER = auto()  # the floor that the player has not stood on
    ESCAPE = auto()


@dataclass(frozen=True)
class Plan:
    purpose: Purpose
    spot: Spot | None = None  # None is the level's start
    first: Objective | None = None


class Agenda:
    """`suspects` are places that the geometry calls faulty. With `only`, nothing else is looked for."""

    def __init__(
        self,
        proofs: Proofs,
        chart: Chart | None,
        tick_rate: int,
        middle: float,
        suspects: Sequence[Objective],
        only: Collection[str] | None,
    ) -> None:
        self.proofs, self.chart, self.archive = proofs, chart, Archive()
        self.traps = Traps(self.archive, chart)
        self.tries: Counter[str] = Counter()  # by objective
        self.place_tries = np.zeros(len(chart.places) if chart else 0, int)
        self.tour: Run | None = None
        self.played = 0.0
        self.runs = 0
        self.is_hurried = False  # the time is nearly up
        self.start: Cell = cell_of((0, 0, 0))
        self._rate, self._middle = tick_rate, UP * middle  # from the player's feet
        self._speed = chart.rules.sprint_speed if chart else _USUAL_SPEED
        self._suspects, self.only = suspects, only
        self._progressed = self._toured = 0.0
        self._settled: float | None = None
        self._spent: Counter[Purpose] = Counter()
        self._escapes = 0
        self._lock = threading.Lock()

    @property
    def pending(self) -> list[Objective]:
        proofs = self.proofs
        missing = (
            o for o in list(proofs.objectives.values()) if not (o.reached or o.name in proofs.hopeless)
        )
        return [each for each in missing if self.only is None or each.name in self.only]

    @property
    def reached(self) -> list[Objective]:
        return [each for each in list(self.proofs.objectives.values()) if each.reached]

    def next_plan(self, random: Random) -> Plan | None:
        with self._lock:
            pending = self.pending
            patience = max(_PATIENCE, self._progressed / 2)
            if pending and not self.is_hurried and self.played - self._progressed < patience:
                return self._search_plan(pending, random)
            return None if self.only is not None else self._closing_plan(random)

    def take(
        self, run: Run, plan: Plan | None, first: int, states: Mapping[int, State], *, is_lost: bool
    ) -> None:
        """Take in a run whose steps before `first` only led back to a spot."""
        with self._lock:
            self.played += (seconds := run.ticks / self._rate)
            self.runs += 1
            if not self.archive.spots and True in run.grounded:
                self.start = cell_of(run.feet[run.grounded.index(True)])
            news = self.archive.add(run, first, states, is_lost=is_lost)
            pending, achieved = self.pending, self.proofs.achieved(run)
            is_nearer = self.archive.measure(run, pending, self._middle)
            if news >= _MANY_NEW_CELLS or is_nearer or any(each.name in achieved for each in pending):
                self._progressed = self.played
            if self.tour is None or len(achieved) > len(self.proofs.achieved(self.tour)):
                self.tour, self._toured = run, self._spent[Purpose.TOUR]
            if plan:
                self._spent[plan.purpose] += round(seconds)
            if plan and plan.spot and plan.purpose is Purpose.ESCAPE:
                self.traps.seconds[cell_of(plan.spot.feet)] += round(seconds - plan.spot.ticks / self._rate)

    def trapping(self) -> list[list[Cell]]:
        goals = {
            cell_of(each.closest_at)
            for each in self.reached
            if each.name in self.proofs.rare and each.closest_at is not None
        }
        near: set[Cell] = {
            (x + dx, y + dy, z + dz)
            for x, y, z in goals
            for dx in (-1, 0, 1)
            for dy in (-2, -1, 0)
            for dz in (-1, 0, 1)
        }
        return self.traps.suspects(self.start, near)

    def unvisited(self) -> np.ndarray:
        """The numbers of the chart's places that are still worth going to."""
        assert self.chart
        fresh = np.flatnonzero(self.place_tries < 2)
        return (
            fresh[[cell_of(self.chart.places[n]) not in self.archive.spots for n in fresh]]
            if len(fresh)
            else fresh
        )

    def approach(self, point: np.ndarray, random: Random) -> Spot | None:
        """A spot near a point. Higher ones, and those that were seldom tried, come up more often."""
        with self._lock:
            return self._approach(point, random)

    def _search_plan(self, pending: list[Objective], random: Random) -> Plan:
        if not self.archive.spots:
            return Plan(Purpose.HUNT)
        is_hard = min(self.tries[each.name] for each in pending) >= 3
        if is_hard and (roll := random.random()) < 0.45:
            if roll < 0.1 and not self._is_toured():  # a door may open only for all the coins
                return self._tour_plan(random)
            if roll < 0.2 and self.chart and len(self.unvisited()):
                return Plan(Purpose.COVER, self._rare_spot(random))
            return Plan(Purpose.WANDER, self._rare_spot(random))
        weights = [(1.0 if each.path_found else 0.5) / (1 + self.tries[each.name]) ** 1.5 for each in pending]
        return self._hunt(random.choices(pending, weights)[0], random)

    def _closing_plan(self, random: Random) -> Plan | None:
        if self._settled is None:
            self._settled, self._spent[Purpose.WANDER], self._spent[Purpose.COVER] = self.played, 0, 0
        allowance = max(_LOOKING_ROUND, self._settled / 4)
        plans = []
        if not self._is_toured() and self._spent[Purpose.TOUR] - self._toured < self._tour_patience():
            plans.append(self._tour_plan(random))
        if self.chart and self._spent[Purpose.COVER] < allowance and len(places := self.unvisited()):
            plans.append(
                Plan(Purpose.COVER, self._approach(self.chart.places[random.choice(places)], random))
            )
        if self._spent[Purpose.WANDER] < allowance / (2 if self.chart else 0.5):
            plans.append(Plan(Purpose.WANDER, self._rare_spot(random)))
        if suspects := [each for each in self._suspects if self._is_worth_a_try(each)]:
            suspect = random.choice(suspects)
            plans.append(Plan(Purpose.WANDER, self._approach(suspect.position, random), suspect))
        return random.choice(plans) if plans else self._escape_plan(random)

    def _is_worth_a_try(self, suspect: Objective) -> bool:
        if suspect.kind != "no_path_to_area":
            return self.tries[suspect.name] < _SUSPECT_TRIES
        return (
            self.tries[suspect.name] < _TRIES_TO_GET_IN
            and cell_of(suspect.position) not in self.archive.spots
        )

    def _escape_plan(self, random: Random) -> Plan | None:
        groups = [group for group in self.trapping() if not self.traps.is_tried(group)]
        if not groups or self._escapes >= _MOST_ESCAPES:
            return None
        self._escapes += 1
        return Plan(Purpose.ESCAPE, self.archive.spots[random.choice(random.choice(groups))][0])

    def _hunt(self, objective: Objective, random: Random) -> Plan:
        cells, spots = zip(*self.archive.all_spots(), strict=True)
        costs = (
            self.chart.cost(objective.name, np.array([s.run.feet[s.step] for s in spots]))
            if self.chart
            else None
        )
        if (
            costs is None
            or not np.isfinite(costs).any()
            or random.random() < min(0.5, self.tries[objective.name] / 20)
        ):
            return Plan(Purpose.HUNT, self._approach(objective.position, random), objective)
        # A spot's own way is sure, and the way on from it is not.
        seconds = np.array([spot.ticks for spot in spots]) / self._rate + 3 * costs / self._speed
        seconds += [
            self.archive.returns[key, s.state] + random.uniform(0, 3)
            for key, s in zip(cells, spots, strict=True)
        ]
        return Plan(Purpose.HUNT, self._return_to(spots[int(seconds.argmin())]), objective)

    def _approach(self, point: np.ndarray, random: Random) -> Spot | None:
        def remoteness(entry: tuple[Cell, Spot]) -> float:
            cell, spot = entry
            feet = spot.run.feet[spot.step]
            gap = math.dist(feet, point) + max(0.0, point[1] - feet[1])
            return (
                (gap + 2)
                * (1 + self.archive.returns[cell, spot.state] / 3)
                * random.uniform(1, 2)
                / (1 + min(len(spot.state), 3))
            )

        return (
            self._return_to(min(self.archive.all_spots(), key=remoteness)[1]) if self.archive.spots else None
        )

    def _rare_spot(self, random: Random) -> Spot | None:
        entries = list(self.archive.all_spots())
        weights = [
            (1 + min(len(spot.state), 3))
            / (1 + self.archive.returns[cell, spot.state]) ** 2
            / (30 + spot.ticks / self._rate)
            for cell, spot in entries
        ]
        return self._return_to(random.choices(entries, weights)[0][1]) if entries else None

    def _return_to(self, spot: Spot) -> Spot:
        self.archive.returns[cell_of(spot.feet), spot.state] += 1
        return spot

    def _is_toured(self) -> bool:
        exits = sum(each.kind == EXIT for each in self.reached)
        return len(self.proofs.achieved(self.tour) if self.tour else ()) >= len(self.reached) - max(
            0, exits - 1
        )

    def _tour_patience(self) -> float:
        return max(_TOURING, 3 * (self.tour.ticks if self.tour else 0) / self._rate)

    def _tour_plan(self, random: Random) -> Plan:
        """Go on from one of the best tour's objectives: mostly its last, but it may have been a dead end."""
        run = self.tour
        achieved = self.proofs.achieved(run) if run else {}
        steps = (
            [step for name, step in achieved.items() if name in run.touched and step < len(run.steps) - 1]
            if run
            else []
        )
        if not (run and steps) or random.random() < 0.15:
            return Plan(Purpose.TOUR)
        step = steps[-1] if random.random() < 0.6 else random.choice(steps)
        later = (n for n in range(step, len(run.steps) - 1) if run.grounded[n])
        earlier = (n for n in range(step, -1, -1) if run.grounded[n])
        return Plan(Purpose.TOUR, Spot(run, next(later, next(earlier, 0))))
