"""A playtest by the level's own player, from meeting it to the outcome."""

import logging
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from anna import FeedForward
from anna.godot.tapes.replaying import Replay
from anna.nav.level import Level
from anna.nav.levels.actors import Kind, self_moving, some_of
from anna.nav.task import Rules
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.gate.record import MISSES, LevelRecord
from anna.plugins.godot.playtest.search.agenda import Agenda
from anna.plugins.godot.playtest.search.archive import CELL
from anna.plugins.godot.playtest.search.chart import Chart
from anna.plugins.godot.playtest.search.explorer import Kit
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.incidents import Lookout, lost_floor
from anna.plugins.godot.playtest.search.moves import Rehearsal
from anna.plugins.godot.playtest.search.objectives import EXIT, sort_things
from anna.plugins.godot.playtest.search.outcome import Effort, Objective, Outcome
from anna.plugins.godot.playtest.search.proofs import Proofs
from anna.plugins.godot.playtest.search.search import game_count, search
from anna.plugins.godot.playtest.search.verdicts import misses, suspects_of
from anna.plugins.godot.playtest.settings import PlaytestSettings
from anna.toolkit import ScratchFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What the pilot's tour of the level gives the search."""

    rules: Rules
    about: Mapping[str, Any]
    network: FeedForward
    findings: Sequence[LevelFinding]


class PlayerTest:
    """Call `meet`, then `check` with a baseline, and unless that settles it `rehearse` and `search`."""

    def __init__(self, games: Games, settings: PlaytestSettings, record: LevelRecord | None) -> None:
        self._games, self._settings, self._record = games, settings, record
        self._rehearsal = Rehearsal(games, settings)
        self._replays: list[Replay] = []
        self._begun = time.monotonic()

    def close(self) -> None:
        self._rehearsal.close()

    def meet(self) -> None:
        """Find the player, and replay the baseline's tapes. Raises `UnplayableError`."""
        games, scale = self._games, self._games.blank.model_dump(include={"scene", "pixels", "targets"})
        tapes = [tape.model_copy(update=scale) for tape in (self._record.tapes if self._record else ())]
        with ThreadPoolExecutor(game_count(), "replay") as threads:
            replays = [threads.submit(games.replay, tape) for tape in tapes]
            try:
                self._rehearsal.meet_player()
                self._replays = [each.result() for each in replays]
            finally:
                threads.shutdown(cancel_futures=True)

    def check(self) -> Outcome | None:
        """The outcome, if the baseline's tapes leave nothing to search for."""
        assert self._record
        self._take_stock(None)
        if self._open_names() or self._lookout.hollow.keys() - self._known():
            return None
        seconds = sum(each.run.ticks for each in self._replays) / self._games.blank.tick_rate
        effort = Effort(
            seconds=time.monotonic() - self._begun,
            ticks=sum(each.run.ticks for each in self._replays),
            played_seconds=seconds,
            runs=len(self._replays),
            ended="baseline",
        )
        pressed = {b for tape in self._record.tapes for step in tape.steps for b in step.buttons}
        stood = [
            feet
            for r in self._replays
            for feet, stands in zip(r.run.feet, r.run.grounded, strict=True)
            if stands
        ]
        points = np.array(stood).reshape(-1, 3)
        points = points[np.unique(np.floor(points / CELL), axis=0, return_index=True)[1]]
        return self._outcome(tuple(sorted(pressed)), effort, [], stood=points)

    def inventory(self, level: Level) -> tuple[str, list[Objective], list[str]]:
        """The player's path, the objectives and the hazards' paths, with no search."""
        self._take_stock(level)
        return self._rehearsal.facts["player"], list(self._proofs.objectives.values()), list(self._hazards)

    def rehearse(self) -> None:
        """Find the player's moves. Raises `UnplayableError`."""
        self._moves = self._rehearsal.find_moves()

    def search(self, level: Level, survey: Survey | None, seed: int) -> Outcome:
        moves = self._moves
        games = self._games = replace(
            self._games, blank=self._games.blank.model_copy(update={"stick": moves.stick})
        )
        self._take_stock(level)
        self._rehearsal.close()
        facts, proofs = self._rehearsal.facts, self._proofs
        objectives = list(proofs.objectives.values())
        chart = Chart(survey.rules, survey.about, games.beat, objectives) if survey else None
        is_partial = self._replays and not self._lookout.hollow.keys() - self._known()
        suspects = suspects_of(survey.findings if survey and not self._replays else (), self._lookout.hollow)
        middle = 0.0 if level.view.is_top_down else facts["height"] / 2
        only = self._open_names() if is_partial else None
        agenda = Agenda(proofs, chart, level.tick_rate, middle, suspects, only)
        for each in self._replays:
            agenda.take(each.run, None, 0, {}, is_lost=False)
        log.info("Playing as %s, with %s.", facts["player"], ", ".join(moves.all))

        with ScratchFolder("escort") as scratch:
            escort = None
            if chart and survey:
                script = chart.write_escort(scratch, survey.network, games.launch.project)
                escort = {
                    "escort": script.as_posix(),
                    "buttons": {"jump": moves.jump, "sprint": moves.sprint},
                }
            restless = self._rehearsal.restless | self_moving(level.actors)
            kit = Kit(
                games=games,
                agenda=agenda,
                moves=moves,
                lookout=self._lookout,
                escort=escort,
                restless=restless,
            )
            effort, traps = search(kit, self._settings.seconds, seed)

        archive, missing = agenda.archive, self._open_names()
        departures = {name: r.departure for r in self._replays for name in r.tape.reaches}
        unreached = [each for each in objectives if each.name in missing]
        found = [
            *traps,
            *misses(unreached, archive, games, effort, chart.obstacles if chart else {}, departures),
        ]
        for finding in found:
            if finding.name in self._inert:
                finding.detail = "the player no longer sets it off: check its collision mask and its signal"
        deaths = np.array(archive.deaths).reshape(-1, 3)
        return self._outcome(moves.all, effort, found, stood=archive.stood, deaths=deaths)

    def _known(self) -> set[str]:
        record = self._record or LevelRecord()
        return {*record.others, *(each.name for each in record.accepted)}

    def _take_stock(self, level: Level | None) -> None:
        games, facts, record = self._games, self._rehearsal.facts, self._record or LevelRecord()
        deadly = [level.actors[n].name for n in level.numbers_of(Kind.KILL_ZONE)] if level else []
        wanted = {*games.blank.targets, *games.known}
        objectives, self._hazards = sort_things(
            facts["things"], wanted, [*deadly, *record.others], self._settings.hazards
        )
        objectives += [
            Objective(name=tape.leads_to, kind=EXIT, position=tape.seen_as.in_metres(tape.route[-1]))
            for tape in record.tapes
            if tape.leads_to in tape.reaches and len(tape.route)
        ]
        view, rate = games.blank.seen_as, games.blank.tick_rate
        self._lookout = Lookout(level, view, rate, np.array(facts["feet"]), facts["hollow"])
        self._proofs = Proofs(games, objectives, self._hazards, self._lookout)
        self._inert = {thing["name"] for thing in facts["things"] if thing["is_inert"]}
        self._proofs.hopeless |= self._inert
        for each in self._replays:
            self._proofs.take(each)
            if finding := lost_floor(each, games, self._rehearsal.false_floor_at):
                assert finding.name
                body = next((b for b in self._lookout.hollow if _are_kin(b, finding.name)), finding.name)
                self._proofs.findings.setdefault(f"{finding.kind} {body}", finding)

    def _open_names(self) -> set[str]:
        """The objectives that have no tape, apart from those that the baseline accepts as such."""
        accepted = {each.name for each in (self._record or LevelRecord()).accepted if each.kind in MISSES}
        return {name for name, each in self._proofs.objectives.items() if not each.reached} - accepted

    def _outcome(
        self, moves: tuple[str, ...], effort: Effort, found: list[LevelFinding], **rest: Any
    ) -> Outcome:
        facts, proofs, view = self._rehearsal.facts, self._proofs, self._games.blank.seen_as
        at_times_solid = {path for path, *_ in facts["hollow"]} - self._lookout.hollow.keys()
        findings = [*(each for each in proofs.findings.values() if each.name not in at_times_solid), *found]
        findings += [
            LevelFinding(
                kind=each.kind, name=each.name, position=own.position, detail=each.detail, nodes=(own.name,)
            )
            for each in (self._record.accepted if self._record else ())
            if each.kind in MISSES and (own := proofs.objectives.get(each.name)) and not own.reached
        ]
        tapes = proofs.fewest_tapes()
        taped = {name for tape in (self._record.tapes if self._record else ()) for name in tape.reaches}
        gone = sorted(taped - proofs.objectives.keys())
        remarks = [f"The baseline has {some_of(gone)}, which the level no longer has."] if gone else []
        return Outcome(
            view=view,
            player=facts["player"],
            moves=moves,
            start=np.array(facts["feet"]),
            objectives=sorted(proofs.objectives.values(), key=lambda each: each.kind),
            findings=findings,
            effort=effort,
            proofs=tapes,
            tour=next(iter(tapes), None),
            hazards=self._hazards,
            others=(*self._hazards, *(path for path, *_ in facts["hollow"])),
            cell=CELL,
            is_steady=proofs.is_steady,
            remarks=remarks,
            **rest,
        )


def _are_kin(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")
