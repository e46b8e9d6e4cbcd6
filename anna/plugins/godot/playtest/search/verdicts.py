"""Weighs what the geometry suspects against what the real player did."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from scipy.spatial import KDTree

from anna.nav.levels.view import View
from anna.nav.pilot import UP
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.search.archive import Archive
from anna.plugins.godot.playtest.search.games import Games
from anna.plugins.godot.playtest.search.objectives import EXIT
from anna.plugins.godot.playtest.search.outcome import Effort, Objective, Outcome, rough_duration

_MOST_SUSPECTS = {"hollow": 8, "no_path_to_area": 8, "trap": 8, "hole": 4, "fall": 2, "open_edge": 1}
_LEFT_TO_THE_PLAYER = ("no_path_to_goal", "hazard", "stuck")
_SUSPICIONS = ("no_path_to_area", "trap", "hole", "fall")
_STOOD_THERE = 0.6  # metres
_SAME_PLACE = 3.0


def suspects_of(
    findings: Iterable[LevelFinding], hollow: Mapping[str, tuple[np.ndarray, np.ndarray]]
) -> list[Objective]:
    """The places that the search should try: the tops of `hollow` bodies, and the pilot's findings."""
    tops = [("hollow", np.where(UP, high, (low + high) / 2)) for low, high in hollow.values()]
    seen: Counter[str] = Counter()
    suspects = []
    for kind, position in (*tops, *((each.kind, each.position) for each in findings)):
        seen[kind] += 1
        if seen[kind] <= _MOST_SUSPECTS.get(kind, 0):
            suspects.append(Objective(name=f"{kind} #{seen[kind]}", kind=kind, position=position))
    return suspects


def upheld(of_pilot: Iterable[LevelFinding], outcome: Outcome) -> list[LevelFinding]:
    """The pilot's findings that the player did not disprove. Few of them still count as faults."""
    stood, kept = KDTree(outcome.stood), []
    falls = [each for each in outcome.findings if each.kind in ("out_of_bounds", "fell_through")]
    for finding in of_pilot:
        points = np.vstack((finding.cover, finding.position))
        has_stood = stood.query(points)[0].min() < _STOOD_THERE
        if finding.kind in _LEFT_TO_THE_PLAYER or (finding.kind in ("no_path_to_area", "trap") and has_stood):
            continue
        # Real levels are full of floor that is only scenery, so the geometry alone fails none.
        finding.confirmed = False if finding.kind in _SUSPICIONS else None
        if finding.kind in ("hole", "fall"):
            place = KDTree(points)
            if shown := next((each for each in falls if place.query(each.position)[0] < _SAME_PLACE), None):
                finding.confirmed, finding.tape = True, shown.tape
            elif finding.kind == "hole" and (place.query(outcome.deaths)[0] < _SAME_PLACE).any():
                finding.confirmed, finding.detail = None, f"{finding.detail}; the player died near it"
        kept.append(finding)
    return kept


def misses(
    objectives: Iterable[Objective],
    archive: Archive,
    games: Games,
    effort: Effort,
    obstacles: Mapping[str | None, str],
    departures: Mapping[str, np.ndarray | None],
) -> Iterator[LevelFinding]:
    """A finding for each of these objectives. `departures` has those that a baseline's tape once reached."""
    view = games.blank.seen_as
    for each in objectives:
        tape, words = None, [f"not reached in {rough_duration(effort.played_seconds)} of play"]
        if each.name in archive.closest:
            each.closest, spot = archive.closest[each.name]
            each.closest_at = spot.feet
            tape = games.tape_of(spot.run, spot.step, shows=f"closest {each.name}")
            words.append(_approach(each, view, is_touched=each.name in spot.run.touched))
        words.append(_geometry(each, obstacles))
        if (departure := departures.get(each.name)) is not None:
            words.append(f"its tape goes astray after {view.place(departure)}")
        is_cut_off = each.path_found is False and effort.ended != "interrupted"
        yield LevelFinding(
            kind="no_longer_reached"
            if each.name in departures
            else "no_path_to_goal"
            if is_cut_off
            else "not_reached",
            position=each.position,
            name=each.name,
            nodes=(each.name,),
            detail="; ".join(words),
            tape=tape,
            astray=departure,
        )


def _approach(objective: Objective, view: View, *, is_touched: bool) -> str:
    if not is_touched:
        return f"at best {view.length(objective.closest or 0)} away"
    return "touched, yet " + (
        "the scene did not change" if objective.kind == EXIT else "no tape repeated that"
    )


def _geometry(objective: Objective, obstacles: Mapping[str | None, str]) -> str:
    if objective.path_found is None:
        return "the geometry was not mapped there"
    if objective.path_found:
        return "yet the geometry has a path"
    reason = obstacles.get(objective.name, "").replace("the pilot can jump", "the measured jump")
    return f"the geometry has no path either{f' ({reason})' if reason else ''}"
