"""Turns runs into proof. Only what a tape does in a fresh process counts."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable

import numpy as np

from anna.godot.player.scene_names import is_game_over, is_menu
from anna.godot.tapes.replaying import LEAVING, Replay
from anna.godot.tapes.session import CRASH, FREEZE, Run
from anna.godot.tapes.tape import Tape
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.incidents import Lookout
from anna.plugins.godot.playtest.search.objectives import EXIT
from anna.plugins.godot.playtest.search.outcome import Objective

log = logging.getLogger(__name__)

RARE = 3  # objectives of a kind, such as keys or switches; more are like coins
_LAST_STRIDE = 5.0  # metres
_TRIES = 3  # to repeat an incident


class Proofs:
    """Safe to use from several threads."""

    def __init__(
        self, games: Games, objectives: Iterable[Objective], hazards: Iterable[str], lookout: Lookout
    ) -> None:
        self.objectives = {each.name: each for each in objectives}
        self.findings: dict[str, LevelFinding] = {}
        self.hopeless: set[str] = set()  # objectives at which the game fails, or that sense no player
        self.tapes: list[Tape] = []  # each as long as its last objective needs
        self.is_steady = True
        self.reloads_differ = False  # a reloaded level does not play as a new process does
        self.needs_care = False  # the game has failed, so it matters in which step it does
        counts = Counter(each.kind for each in self.objectives.values())
        self.rare = {name for name, each in self.objectives.items() if counts[each.kind] <= RARE}
        self._games, self._hazards, self._lookout = games, set(hazards), lookout
        self._tries: Counter[str] = Counter()
        self._lock = threading.Lock()

    def achieved(self, run: Run) -> dict[str, int]:
        """The objectives that a run reached, in order, each with its step. An exit must have been taken."""
        names = {
            name: step
            for name, step in run.touched.items()
            if name in self.objectives and self.objectives[name].kind != EXIT
        }
        if taken := self._exit_of(run):
            names.pop(taken, None)
            names[taken] = len(run.steps) - 1
        return names

    def prove(self, run: Run, *, whole: bool = False) -> None:
        """Replay as much of a run as shows something new, or with `whole` up to its last objective."""
        with self._lock:
            wanted = {
                name: step
                for name, step in self.achieved(run).items()
                if whole or name not in self.objectives or not self.objectives[name].reached
            }
            incidents = {
                each.key: each.step
                for each in self._lookout.incidents(run)
                if each.key not in self.findings and self._tries[each.key] < _TRIES
            }
            self._tries.update(incidents.keys())
            self.needs_care |= run.end in (CRASH, FREEZE)
        if not (wanted or incidents):
            return
        tape = self._games.tape_of(run, max((*wanted.values(), *incidents.values())), reaches=tuple(wanted))
        failure = run.end if run.end in incidents else ""
        again = self._games.replay(tape.model_copy(update={"shows": failure}))
        # The fresh game's own run may repeat itself, though a reloaded one's did not.
        if not (again.is_exact or failure):
            log.debug("A run strayed by %.2f m. It was fresh: %s.", again.strays.max(), run.is_fresh)
            again = self._games.replay(self._games.tape_of(again.run))
            self.is_steady &= again.is_exact
            self.reloads_differ |= again.is_exact and not run.is_fresh
        self.take(again)

    def take(self, replay: Replay) -> None:
        """Note all that a replay in a fresh process has shown."""
        run, steady = replay.run, replay.is_exact and replay.tape.steady
        with self._lock:
            achieved, tape = self.achieved(run), None
            for count, (name, step) in enumerate(achieved.items(), 1):
                leads_to = run.leads_to if name == self._exit_of(run) else ""
                if name not in self.objectives:
                    self.objectives[name] = Objective(name=name, kind=EXIT, position=np.array(run.feet[step]))
                own, reaches = self.objectives[name], (*achieved,)[:count]
                tape = self._tape_of(replay, step, steady=steady, reaches=reaches, leads_to=leads_to)
                tape = tape.model_copy(update={"targets": tuple(n for n in tape.targets if n in reaches)})
                if not own.tape or (not tape.steady, tape.ticks) < (not own.tape.steady, own.tape.ticks):
                    own.tape, own.closest, own.closest_at = tape, 0.0, np.array(run.feet[step])
                if leads_to:
                    own.kind, own.leads_to = EXIT, leads_to
            self.tapes += [tape] if tape else []
            for each in self._lookout.incidents(run):
                message = each.finding.detail if each.finding.kind == "script_error" else ""
                each.finding.tape = self._tape_of(
                    replay, each.step, steady=steady, shows=each.key, message=message
                )
                each.finding.confirmed = True
                if each.key in (CRASH, FREEZE):  # the game fails before it can tell of that touch
                    each.finding.nodes = self._near(each.finding.position) or each.finding.nodes
                    self.hopeless.update(each.finding.nodes)
                self.findings.setdefault(each.key, each.finding)

    def fewest_tapes(self) -> list[Tape]:
        """Few tapes that together reach all that was reached. The first reaches the most."""
        left, chosen = {name for name, each in self.objectives.items() if each.reached}, []
        tapes = [*self.tapes, *(each.tape for each in self.objectives.values() if each.tape)]
        while left:
            chosen.append(max(tapes, key=lambda tape: (len(left.intersection(tape.reaches)), -tape.ticks)))
            left -= set(chosen[-1].reaches)
        return chosen

    def _near(self, feet: np.ndarray) -> tuple[str, ...]:
        gaps = {
            n: float(np.linalg.norm(o.position - feet)) for n, o in self.objectives.items() if not o.reached
        }
        return tuple(name for name in sorted(gaps, key=gaps.__getitem__)[:1] if gaps[name] < _LAST_STRIDE)

    def _tape_of(self, replay: Replay, step: int, **facts: object) -> Tape:
        return replay.tape.model_copy(
            update={
                "steps": self._games.steps_of(replay.run, step),
                "reaches": (),
                "leads_to": "",
                "shows": "",
                **facts,
            }
        )

    def _exit_of(self, run: Run) -> str:
        """The objective that a run left the level by, or else the new scene if that looks like progress."""
        if not run.leads_to:
            return ""
        since = run.ticks - LEAVING * self._games.blank.tick_rate
        recent = [name for step, name in run.touches if run.clock[step] >= since and name in self.objectives]
        if marked := [name for name in recent if self.objectives[name].kind == EXIT]:
            return marked[-1]
        is_hurt = any(name in self._hazards and run.clock[step] >= since for step, name in run.touches)
        has_stood = any(
            run.grounded[n] for n, tick in enumerate(run.clock) if tick >= since + 0.6 * (run.ticks - since)
        )
        if is_hurt or not has_stood or is_game_over(run.successor) or is_menu(run.successor):
            return ""
        return next((name for name in recent[::-1] if name in self.rare), run.successor)
