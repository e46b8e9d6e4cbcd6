"""Plays a tape in a fresh game, and tells what came of it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from anna.godot.bridge.launch import Launch
from anna.godot.tapes.session import CRASH, FREEZE, PlaySession, Run
from anna.godot.tapes.tape import Step, Tape

EXACT = 0.05  # metres within which a game has repeated itself
ASTRAY = 1.0
_LAST_WORD = 0.5  # seconds after the last step, for a tape that is a little late
LEAVING = 6.0  # seconds from a touch to the change of scene that it causes


@dataclass(frozen=True)
class Replay:
    tape: Tape
    run: Run

    @property
    def reached(self) -> list[str]:
        """What the player set off, in order. A tape that ends in another scene must get there too."""
        run, tape = self.run, self.tape
        names = [*run.touched, *([run.leads_to] if run.leads_to in tape.reaches else [])]
        is_held_back = tape.leads_to and run.leads_to != tape.leads_to
        return [name for name in names if not (is_held_back and name in tape.reaches[-1:])]

    @property
    def missed(self) -> list[str]:
        reached = set(self.reached)
        return [name for name in self.tape.reaches if name not in reached]

    @property
    def strays(self) -> np.ndarray:
        """By step of the tape: the metres between where the player was, and where it should have been."""
        run, tape = self.run, self.tape
        ends = np.cumsum([step.ticks for step in tape.steps], dtype=int)
        rows = np.searchsorted(run.clock, ends)
        return np.array(
            [
                np.inf
                if row >= len(run.feet)
                else np.linalg.norm(tape.seen_as.in_metres(np.array(step.at)) - run.feet[row])
                if step.at and run.steps[row].at
                else 0.0
                for step, row in zip(tape.steps, rows, strict=True)
            ]
        )

    @property
    def is_exact(self) -> bool:
        return bool((self.strays <= EXACT).all())

    @property
    def departure(self) -> np.ndarray | None:
        """The last place on the tape's course, in metres, before the player left it. None if it never did."""
        strays = self.strays
        if not (strays > ASTRAY).any():
            return None
        kept = np.flatnonzero(strays[: (strays > ASTRAY).argmax()] <= 4 * EXACT)
        at = self.tape.steps[kept[-1] if len(kept) else 0].at
        return self.tape.seen_as.in_metres(np.array(at)) if at else None


def open_game(tape: Tape, launch: Launch, known: Iterable[str] = ()) -> PlaySession:
    """Start the game as it was when the tape was made. Only `launch` says which project and scene."""
    launch = replace(launch, ignore=tape.ignore, seed=tape.seed, view=tape.seen_as)
    session = PlaySession(launch, player=tape.player, targets=tape.targets, reach=tape.reach, known=known)
    session.use(tape.stick)
    session.is_careful = tape.shows in (CRASH, FREEZE)
    return session


def replay(tape: Tape, launch: Launch) -> Replay:
    with open_game(tape, launch) as session:
        return play_tape(tape, session)


def play_tape(tape: Tape, session: PlaySession) -> Replay:
    session.follow(tape.steps)
    if Replay(tape, session.run).missed:
        seconds = LEAVING if tape.leads_to else _LAST_WORD
        session.play([Step(max(1, round(seconds * tape.tick_rate)), (0, 0), ())])
    return Replay(tape, session.run)
