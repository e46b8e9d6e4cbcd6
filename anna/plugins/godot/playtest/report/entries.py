"""What a reader can choose on the page, in words: the findings, the tour and the objectives."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from anna.godot.tapes.tape import Tape
from anna.nav.levels.view import View
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.search.outcome import Objective
from anna.plugins.godot.playtest.wording import replay_command, size_of

_EVIDENCE = {
    "tape": "A tape showed it again in a fresh game, so it is confirmed.",
    "search": "It rests on a search by the real player, which may have missed a way.",
    "geometry": "It rests on the geometry and a model of the player. The real player has not shown it.",
}
_IN_GODOT = {
    True: "The pilot found it, and it was confirmed in Godot.",
    False: "The pilot found it in anna's simulation, but Godot did not reproduce it.",
    None: "The pilot found it. It was not replayed in Godot.",
}
_PATHS = {True: "It has a path there.", False: "It has no path there either.", None: "It was not mapped."}


@dataclass(kw_only=True, eq=False)
class Entry:
    id: str
    title: str
    tone: str  # "fault", "doubt", "note" or "good"
    subject: str = ""  # the node or the line of a script
    number: int | None = None  # of a finding
    tag: str = ""
    detail: str = ""
    facts: dict[str, str] = field(default_factory=dict)
    nodes: tuple[str, ...] = ()
    position: np.ndarray | None = None
    tape: Tape | None = None
    tape_file: Path | None = None
    closest_at: np.ndarray | None = None
    astray: np.ndarray | None = None
    finding: LevelFinding | None = None

    @property
    def command(self) -> str:
        return replay_command(self.tape_file) if self.tape_file else ""


def finding_entries(result: PlaytestResult) -> list[Entry]:
    view, entries = result.view, []
    missed = {each.name: each for each in result.objectives if not each.reached}
    for count, finding in enumerate(result.findings, 1):
        objective = missed.get(finding.name or "")
        facts = {
            "Place": view.place(finding.position),
            "Size": size_of(finding, view),
            "Episodes": f"The pilot had trouble here in {finding.episodes:,}." if finding.episodes else "",
            "Closest": _closest(objective, view) if objective else "",
            "Astray": ""
            if finding.astray is None
            else f"The baseline's tape leaves its course after {view.place(finding.astray)}.",
            "Evidence": _EVIDENCE[finding.evidence] if result.by_player else _IN_GODOT[finding.confirmed],
            "Baseline": {True: "It accepts this.", False: "It does not accept this.", None: ""}[
                finding.accepted
            ],
            "Tape": _about(finding.tape),
        }
        tone = "fault" if finding.is_fault else "note" if finding.blame == "none" else "doubt"
        is_new = finding.is_fault and result.has_baseline
        entries.append(
            Entry(
                id=f"finding-{count}",
                title=finding.label,
                tone="note" if finding.accepted else tone,
                subject=finding.name or "",
                number=count,
                tag="accepted" if finding.accepted else "new" * is_new,
                detail=finding.detail,
                facts=facts,
                nodes=finding.nodes,
                position=finding.position,
                tape=finding.tape,
                tape_file=finding.tape_file,
                closest_at=objective.closest_at if objective else None,
                astray=finding.astray,
                finding=finding,
            )
        )
    return entries


def objective_entries(result: PlaytestResult, findings: list[Entry]) -> dict[str, list[Entry]]:
    """By kind. The pilot's objectives are the level's marked goals."""
    if not result.by_player:
        return {"goal": goals} if (goals := _goal_entries(result)) else {}
    view, by_name = result.view, {each.subject: each for each in reversed(findings)}
    kinds: dict[str, list[Entry]] = {}
    for count, each in enumerate(result.objectives, 1):
        entry = Entry(
            id=f"objective-{count}",
            title=each.name,
            tone="good" if each.reached else "doubt",
            tag="" if each.reached else "not reached",
            facts={"Place": view.place(each.position), "Leads to": each.leads_to},
            position=each.position,
            tape=each.tape,
            tape_file=each.tape_file,
        )
        if each.reached:
            entry.facts["Evidence"] = "A tape reached it in a fresh game."
        else:
            entry.facts |= {"Closest": _closest(each, view), "Geometry": _PATHS[each.path_found]}
            entry.closest_at = each.closest_at
            if miss := by_name.get(each.name):
                entry.tape, entry.tape_file, entry.astray = miss.tape, miss.tape_file, miss.astray
                entry.detail = f"See finding {miss.number}."
                entry.facts |= {key: miss.facts[key] for key in ("Astray", "Evidence", "Baseline")}
        entry.facts["Tape"] = _about(entry.tape)
        kinds.setdefault(each.kind, []).append(entry)
    return kinds


def tour_entry(result: PlaytestResult) -> Entry | None:
    outcome = result.by_player
    if not outcome or not (tour := outcome.tour) or len(outcome.objectives) < 2:
        return None
    share = "all" if len(tour.reaches) == len(outcome.objectives) else f"{len(tour.reaches)} of"
    return Entry(
        id="tour",
        title=f"One run takes {share} {len(outcome.objectives)}",
        tone="good",
        facts={"Tape": _about(tour)},
        tape=tour,
        tape_file=outcome.tour_file,
    )


def _goal_entries(result: PlaytestResult) -> list[Entry]:
    entries, points = [], result.found.rules.level.targets if result.found else ()
    for count, (goal, point) in enumerate(zip(result.goals, points, strict=True), 1):
        rate, is_reached = goal["success_rate"], bool(goal["path_found"] and goal["success_rate"])
        played = f"{rate:.0%} of the pilot's {goal['episodes']:,} arrive." if goal["episodes"] else ""
        entries.append(
            Entry(
                id=f"objective-{count}",
                title=goal["name"],
                tone="good" if is_reached else "doubt",
                tag="" if is_reached else "not reached",
                facts={
                    "Place": result.view.place(point),
                    "Geometry": _PATHS[True] if goal["path_found"] else "It has no path there.",
                    "Episodes": played or "None of the pilot's had this goal.",
                },
                position=point,
            )
        )
    return entries


def _closest(objective: Objective, view: View) -> str:
    if objective.closest is None or objective.closest_at is None:
        return ""
    return f"The player came within {view.length(objective.closest)}, at {view.place(objective.closest_at)}."


def _about(tape: Tape | None) -> str:
    if not tape:
        return ""
    ending = " and ends at the closest approach" * tape.shows.startswith("closest")
    warning = "" if tape.steady else " It is unsteady, so a replay may miss."
    return f"It lasts {tape.seconds:,.1f} s{ending}.{warning}"
