"""Plays the search's runs in one game: goes back to a spot by playing, and plays on from there."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from anna.godot.tapes.session import PlaySession
from anna.plugins.godot.playtest.search.agenda import Agenda, Plan, Purpose
from anna.plugins.godot.playtest.search.archive import Cell, State, cell_of
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.hands import Hands
from anna.plugins.godot.playtest.search.incidents import LOST_SECONDS, Lookout
from anna.plugins.godot.playtest.search.moves import Moves
from anna.plugins.godot.playtest.search.objectives import EXIT
from anna.plugins.godot.playtest.search.outcome import Objective

log = logging.getLogger(__name__)

# Seconds of play.
_LONGEST = {Purpose.TOUR: 1800.0, Purpose.ESCAPE: 45.0}
_USUAL_LONGEST = 120.0
_PATIENCE = 25.0  # since the run last gained anything
_LONGEST_ESCORT = 120.0

_LEG = 15  # beats
_LUNGE_REACH = 6.0  # metres


@dataclass(frozen=True, kw_only=True)
class Kit:
    """What all the games of a search share."""

    games: Games
    agenda: Agenda
    moves: Moves
    lookout: Lookout
    escort: Mapping[str, Any] | None  # as `PlaySession.go` takes it; None if the level has no chart
    restless: frozenset[str]  # the colliders that move with no help
    stop: threading.Event = field(default_factory=threading.Event)


def explore(kit: Kit, seed: int) -> None:
    """Play runs until the agenda has no more."""
    random, proofs, session = Random(seed), kit.agenda.proofs, None
    try:
        while not kit.stop.is_set() and (plan := kit.agenda.next_plan(random)):
            fresh = proofs.reloads_differ and plan.purpose in (Purpose.HUNT, Purpose.TOUR)
            session = kit.games.renewed(session, fresh=fresh)
            session.is_careful = proofs.needs_care
            _Outing(kit, session, plan, random).play()
    finally:
        if session:
            session.close()


class _Outing:
    """One run. Making it plays the way back to the plan's spot."""

    def __init__(self, kit: Kit, session: PlaySession, plan: Plan, random: Random) -> None:
        self._games, self._agenda, self._moves, self._lookout = kit.games, kit.agenda, kit.moves, kit.lookout
        self._escort, self._restless, self._stop = kit.escort, kit.restless, kit.stop
        self._proofs, self._chart, self._rate = kit.agenda.proofs, kit.agenda.chart, session.tick_rate
        self._game, self._run, self._plan, self._random = session, session.run, plan, random
        self._hands = Hands(kit.games, kit.moves, random)
        if plan.spot:
            session.follow(kit.games.steps_of(plan.spot.run, plan.spot.step))
        else:
            session.play(kit.games.beats(kit.moves.wait if kit.moves.wait > 1 else 0.0))
        self._read, self._touches_read = len(self._run.steps) if plan.spot else 0, len(self._run.touches)
        self._begun = self._gained = self._run.ticks
        self._is_lost = self._is_finished = False
        self._states: dict[int, State] = {}
        self._state: State = frozenset()
        self._cells: set[Cell] = set()
        self._attempts: Counter[tuple[str, State]] = Counter()

    def play(self) -> None:
        run, plan, first = self._run, self._plan, self._read
        self._note_state()
        if plan.first:
            self._pursue(plan.first)
        while not self._is_over():
            self._act()
        if self._lookout.hollow:
            self._note_state()
        self._agenda.take(run, plan, first, self._states, is_lost=self._is_lost)
        log.debug(
            "%s of %.0f + %.0f s for %s touched %d, and ended with %r at %s.",
            *(plan.purpose.name, self._begun / self._rate, (run.ticks - self._begun) / self._rate),
            *(plan.first and plan.first.name, len(run.touched), run.end, run.steps and run.steps[-1].at),
        )
        self._proofs.prove(run)

    def _act(self) -> None:
        purpose = self._plan.purpose
        if purpose is Purpose.ESCAPE:
            self._escape()
        elif purpose in (Purpose.HUNT, Purpose.TOUR) and (objective := self._next_objective()):
            self._pursue(objective)
        elif purpose is Purpose.TOUR or (purpose is Purpose.HUNT and self._has_nothing_to_hunt()):
            self._is_finished = True
        elif purpose is not Purpose.WANDER and self._chart and len(places := self._agenda.unvisited()):
            self._visit(places)
        else:
            self._wander()

    def _is_over(self) -> bool:
        run = self._run
        if self._stop.is_set() or run.end or self._is_lost or self._is_finished:
            return True
        if self._plan.purpose is Purpose.ESCAPE:
            is_out = run.grounded[-1] and cell_of(run.feet[-1]) in self._agenda.traps.free
            return is_out or run.ticks - self._begun > _LONGEST[Purpose.ESCAPE] * self._rate
        # A long way back is worth a long stay.
        is_idle = run.ticks - self._gained > _PATIENCE * self._rate + self._begun / 2
        return (
            is_idle or run.ticks - self._begun > _LONGEST.get(self._plan.purpose, _USUAL_LONGEST) * self._rate
        )

    @property
    def _feet(self) -> np.ndarray:
        return np.array(self._run.feet[-1])

    def _next_objective(self) -> Objective | None:
        run, agenda, is_tour = self._run, self._agenda, self._plan.purpose is Purpose.TOUR
        wanted = [each for each in (agenda.reached if is_tour else agenda.pending) if self._is_open(each)]
        if not (is_tour and wanted):  # what was a locked door may open now
            rare = [each for each in agenda.reached if each.name in self._proofs.rare and each.kind != EXIT]
            wanted += agenda.pending * is_tour + [
                each for each in rare if agenda.pending and self._is_worth_a_visit(each)
            ]
        wanted = [each for each in wanted if self._attempts[each.name, self._state] < 2 + is_tour]
        if not wanted:
            return None

        def remoteness(each: Objective) -> float:
            cost = self._cost(each, self._feet)
            metres = cost if np.isfinite(cost) else 30 + 3 * float(np.linalg.norm(each.position - self._feet))
            failures = self._attempts[each.name, self._state] * 3 + (
                0 if is_tour else min(agenda.tries[each.name], 20)
            )
            return (metres + 2) * (1 + failures) * self._random.uniform(1, 1.3)

        wanted.sort(key=remoteness)
        if not is_tour:
            return wanted[0]
        # A tour takes first what would be left behind for good, and its exit last.
        onward = (
            self._chart.onward([each.name for each in wanted]) if self._chart and not run.teleports else {}
        )
        return min(wanted, key=lambda each: (each.kind == EXIT, -onward.get(each.name, 0)))

    def _has_nothing_to_hunt(self) -> bool:
        return not any(map(self._is_open, self._agenda.pending))

    def _is_open(self, objective: Objective) -> bool:
        return objective.kind == EXIT or objective.name not in self._run.touched

    def _is_worth_a_visit(self, objective: Objective) -> bool:
        is_tried = self._attempts[objective.name, self._state] > 0
        last = max((step for step, name in self._run.touches if name == objective.name), default=-1)
        return not is_tried and last < max(self._states, default=0) - _LEG and self._random.random() < 0.5

    def _cost(self, objective: Objective, feet: np.ndarray) -> float:
        return (
            float(self._chart.cost(objective.name, feet[None])[0]) if self._chart and self._escort else np.inf
        )

    def _pursue(self, objective: Objective) -> None:
        run, point, since = self._run, objective.position, len(self._run.touches)
        self._attempts[objective.name, self._state] += 1
        self._agenda.tries[objective.name] += self._plan.purpose is not Purpose.TOUR

        def is_done() -> bool:
            return self._is_over() or any(name == objective.name for _, name in run.touches[since:])

        is_routed = np.isfinite(self._cost(objective, self._feet))
        falls = len(run.teleports)
        if is_routed and not (objective is self._plan.first and self._agenda.tries[objective.name] % 4 == 3):
            self._be_escorted(point, is_done)
        elif objective is not self._plan.first and (spot := self._agenda.approach(point, self._random)):
            self._be_escorted(spot.feet, is_done)
        for _ in range(self._random.choice((2, 4))):
            is_far = np.linalg.norm(point - self._feet) > _LUNGE_REACH
            if is_done() or (is_far and len(run.teleports) > falls):
                break
            if self._random.random() < (0.6 if is_far and is_routed else 0.3):
                self._wander()
            self._game.play(self._hands.stunt(), toward=point)
            self._note()
            if is_far and is_routed:
                self._be_escorted(point, is_done)

    def _be_escorted(self, point: np.ndarray, is_done: Callable[[], bool]) -> str:
        run, verdict = self._run, ""
        begun, falls = run.ticks, len(run.teleports)
        while self._escort and not (verdict or is_done()):
            verdict = self._game.go(point, _LEG, self._escort, self._random.getrandbits(30))
            self._note()
            if len(run.teleports) > falls + 1 or run.ticks - begun > _LONGEST_ESCORT * self._rate:
                break
            self._gained += 0 if verdict else self._games.beat * _LEG * 3 // 4  # a long way is no idleness
            self._gained = min(self._gained, run.ticks)
        return verdict

    def _visit(self, places: np.ndarray) -> None:
        assert self._chart
        gaps = np.linalg.norm((self._chart.places[places] - self._feet) * (1, 3, 1), axis=1)
        place = places[(gaps * (1 + self._agenda.place_tries[places])).argmin()]
        self._agenda.place_tries[place] += 1
        if self._be_escorted(self._chart.places[place], self._is_over) == "arrived":
            self._agenda.place_tries[place] += 1
        else:
            self._wander()

    def _escape(self) -> None:
        home = np.array(self._run.feet[self._run.grounded.index(True) if True in self._run.grounded else 0])
        if self._random.random() < 0.15:
            self._be_escorted(home, self._is_over)
        self._wander()

    def _wander(self) -> None:
        self._game.play(self._hands.wander())
        self._note()

    def _note(self) -> None:
        """Take stock after a leg, and do what a person would on touching something."""
        run = self._run
        touched = {name for _, name in run.touches[self._touches_read :]} & self._proofs.objectives.keys()
        is_new = any(run.touched[name] >= self._read for name in touched)
        if not touched.isdisjoint(self._proofs.rare) and self._random.random() < (0.9 if is_new else 0.5):
            self._work_switch(next(iter(touched & self._proofs.rare)))
        if touched or not set(self._moves.others).isdisjoint(
            b for s in run.steps[self._read :] for b in s.buttons
        ):
            self._note_state()
        cells = {
            cell_of(run.feet[n]) for n in range(self._read, len(run.feet)) if run.grounded[n]
        } - self._cells
        self._cells |= cells
        is_wanted = self._plan.purpose is Purpose.TOUR or any(
            not self._proofs.objectives[n].reached for n in touched
        )
        if (is_new and is_wanted) or (
            self._plan.purpose is not Purpose.TOUR and not self._agenda.archive.spots.keys() >= cells
        ):
            self._gained = run.ticks
        self._read, self._touches_read = len(run.steps), len(run.touches)
        self._await_respawn()

    def _work_switch(self, name: str) -> None:
        objective = self._proofs.objectives[name]
        presses = self._hands.try_everything()
        if (
            presses
            and self._run.grounded[-1]
            and np.linalg.norm(objective.position - self._feet) < _LUNGE_REACH
        ):
            self._game.play(self._games.beats(0.3) + presses, toward=objective.position)
        if objective.kind == EXIT and self._plan.purpose in (Purpose.HUNT, Purpose.TOUR):
            self._game.play(self._games.beats(3.0), toward=objective.position)

    def _note_state(self) -> None:
        changed = self._game.ask("changes").get("changed", ()) if not self._run.end else ()
        state = frozenset(changed) - self._restless | (self._run.touched.keys() & self._proofs.rare)
        for path in changed:  # it has collision at times
            self._lookout.hollow.pop(path, None)
        if state != self._state and self._run.steps:
            self._state = self._states[len(self._run.steps) - 1] = frozenset(state)

    def _await_respawn(self) -> None:
        run, lookout = self._run, self._lookout
        if not (run.feet and lookout.is_outside(run.feet[-1])):
            return
        is_known = "out_of_bounds" in self._proofs.findings
        while not (run.end or is_known) and 0 < lookout.seconds_outside(run) < LOST_SECONDS + 0.5:
            self._game.play(self._games.beats(1.0))
        self._is_lost = not run.end and lookout.is_outside(run.feet[-1])
