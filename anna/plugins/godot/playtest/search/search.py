"""Runs the search on all cores, and sums up what it found."""

import logging
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from anna.godot.tapes.replaying import Replay
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.search.agenda import Agenda
from anna.plugins.godot.playtest.search.chart import Chart
from anna.plugins.godot.playtest.search.explorer import Explorer
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.incidents import Lookout
from anna.plugins.godot.playtest.search.moves import Moves
from anna.plugins.godot.playtest.search.outcome import Effort, Objective
from anna.plugins.godot.playtest.search.proofs import Proofs
from anna.toolkit.machine import free_memory, usable_cores

log = logging.getLogger(__name__)

_MOST_GAMES = 16
_BYTES_A_GAME = 700 * 2**20  # and the one that replays its tapes
_REPORT_SECONDS = 10.0
_HUNTING_SHARE = 0.85  # of the time; the rest is for a tour and for traps
_MOST_TRAPS = 10


def game_count() -> int:
    return max(1, min(usable_cores(), _MOST_GAMES, free_memory() // _BYTES_A_GAME))


class Search:
    def __init__(
        self,
        games: Games,
        moves: Moves,
        proofs: Proofs,
        lookout: Lookout,
        *,
        chart: Chart | None,
        height: float,
        suspects: Sequence[Objective] = (),
        only: Collection[str] | None = None,
    ) -> None:
        self._games, self._moves, self._lookout = games, moves, lookout
        middle = 0.0 if games.blank.seen_as.is_top_down else height / 2
        self.agenda = Agenda(
            proofs, chart, {"tick_rate": games.blank.tick_rate, "middle": middle}, suspects, only
        )
        self.traps: list[LevelFinding] = []

    def begin_with(self, replays: Sequence[Replay]) -> None:
        for replay in replays:
            self.agenda.take(replay.run, None, 0, {}, is_lost=False)

    def run(
        self, seconds: float, escort: Mapping[str, Any] | None, restless: frozenset[str], seed: int
    ) -> Effort:
        """Search until nothing new turns up, the time is over, or the user interrupts."""
        agenda, stop, begun, ended = self.agenda, threading.Event(), time.monotonic(), ""
        terms = (self._games, agenda, self._moves, self._lookout, escort, restless, stop)
        with ThreadPoolExecutor(count := game_count(), "search") as threads:
            try:
                working = [
                    threads.submit(Explorer(*terms, seed * _MOST_GAMES + n).work) for n in range(count)
                ]
                reported = begun
                while wait(working, 0.2, FIRST_EXCEPTION).not_done and not any(
                    w.done() and w.exception() for w in working
                ):
                    now = time.monotonic()
                    agenda.is_hurried = now - begun > _HUNTING_SHARE * seconds and agenda.only is None
                    if now - begun > seconds:
                        ended = "budget"
                        break
                    if now - reported > _REPORT_SECONDS:
                        reported = now
                        self._report(now - begun)
            except KeyboardInterrupt:
                log.warning("Stopping, and keeping what was found.")
                ended = "interrupted"
            finally:
                stop.set()
        for each in working:
            each.result()
        if ended != "interrupted":
            self._conclude()
        return Effort(
            seconds=time.monotonic() - begun,
            ticks=round(agenda.played * self._games.blank.tick_rate),
            played_seconds=agenda.played,
            runs=agenda.runs,
            ended=ended or ("budget" if agenda.is_hurried else "stalled" if agenda.pending else "done"),
        )

    def _conclude(self) -> None:
        agenda, proofs = self.agenda, self.agenda.proofs
        longest = max((len(tape.reaches) for tape in proofs.tapes), default=0)
        if agenda.tour and len(proofs.achieved(agenda.tour)) > longest:
            proofs.prove(agenda.tour, whole=True)
        groups = [group for group in agenda.trapping() if agenda.traps.is_tried(group)]
        found = (agenda.traps.finding(group, self._games) for group in groups[:_MOST_TRAPS])
        self.traps = [finding for finding in found if finding]

    def _report(self, seconds: float) -> None:
        agenda = self.agenda
        log.info(
            "search %.0f s | %d of %d objectives | %s places | %s runs, %.0f min of play",
            *(seconds, len(agenda.reached), len(agenda.proofs.objectives)),
            *(f"{len(agenda.archive.spots):,}", f"{agenda.runs:,}", agenda.played / 60),
        )
