"""Runs the search on all cores, and sums up what it found."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.search.agenda import Agenda
from anna.plugins.godot.playtest.search.explorer import Kit, explore
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.outcome import Effort
from anna.toolkit import report_progress
from anna.toolkit.machine import free_memory, usable_cores

log = logging.getLogger(__name__)

_MOST_GAMES = 16
_BYTES_A_GAME = 700 * 2**20  # and the one that replays its tapes
_HUNTING_SHARE = 0.85  # of the time; the rest is for a tour and for traps
_MOST_TRAPS = 10


def game_count() -> int:
    return max(1, min(usable_cores(), _MOST_GAMES, free_memory() // _BYTES_A_GAME))


def search(kit: Kit, seconds: float, seed: int) -> tuple[Effort, list[LevelFinding]]:
    """Search until nothing new turns up, the time is over, or the user interrupts. Return the traps too."""
    agenda, begun, count = kit.agenda, time.monotonic(), game_count()
    with ThreadPoolExecutor(count, "search") as threads:
        working = [threads.submit(explore, kit, seed * _MOST_GAMES + number) for number in range(count)]
        try:
            ended = _watch(working, agenda, seconds)
        except KeyboardInterrupt:
            log.warning("Stopping, and keeping what was found.")
            ended = "interrupted"
        finally:
            kit.stop.set()
    spent = time.monotonic() - begun
    _report(agenda, spent, spent)
    for each in working:
        each.result()
    traps = [] if ended == "interrupted" else _conclude(agenda, kit.games)
    effort = Effort(
        seconds=time.monotonic() - begun,
        ticks=round(agenda.played * kit.games.blank.tick_rate),
        played_seconds=agenda.played,
        runs=agenda.runs,
        ended=ended,
    )
    return effort, traps


def _watch(working: Sequence[Future[None]], agenda: Agenda, seconds: float) -> str:
    """Report the progress until the search ends, and return why it did."""
    begun = time.monotonic()
    while wait(working, 0.2).not_done and not any(each.done() and each.exception() for each in working):
        if (spent := time.monotonic() - begun) > seconds:
            return "budget"
        agenda.is_hurried = spent > _HUNTING_SHARE * seconds and agenda.only is None
        _report(agenda, spent, seconds)
    return "done" if not agenda.pending else "budget" if agenda.is_hurried else "stalled"


def _report(agenda: Agenda, spent: float, seconds: float) -> None:
    report_progress(
        "search",
        spent,
        seconds,
        "s",
        objectives=f"{len(agenda.reached)} of {len(agenda.proofs.objectives)}",
        places=len(agenda.archive.spots),
        runs=agenda.runs,
        minutes_of_play=round(agenda.played / 60),
    )


def _conclude(agenda: Agenda, games: Games) -> list[LevelFinding]:
    """Prove the best tour, and the traps."""
    proofs = agenda.proofs
    longest = max((len(tape.reaches) for tape in proofs.tapes), default=0)
    if agenda.tour and len(proofs.achieved(agenda.tour)) > longest:
        proofs.prove(agenda.tour, whole=True)
    groups = [group for group in agenda.trapping() if agenda.traps.is_tried(group)]
    found = (agenda.traps.finding(group, games) for group in groups[:_MOST_TRAPS])
    return [finding for finding in found if finding]
