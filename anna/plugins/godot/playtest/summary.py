"""Prints a playtest's results in the terminal."""

from collections import Counter
from collections.abc import Callable

from rich.table import Table

from anna.console.figures import counted, short_path
from anna.console.terminal import Terminal
from anna.nav.levels.view import View
from anna.plugins.godot.playtest import wording
from anna.plugins.godot.playtest.areas import BACKDROP, OUTSIDE, SOLID, TOP
from anna.plugins.godot.playtest.finding_table import finding_table
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.folder import FINDINGS_FILE
from anna.plugins.godot.playtest.player_summary import show_outcome
from anna.plugins.godot.playtest.result import PlaytestResult

_HEADINGS = {
    "level": ("Faults of the level", "bold red"),
    "agent": ("A path exists, but the agent struggles", "bold yellow"),
    "none": ("Dangers that look intended", "bold"),
}
_VERDICTS = {True: "confirmed", False: "NOT confirmed", None: "not replayed"}
_PASSED_OVER = {
    TOP: "on roofs and other tops",
    OUTSIDE: "outside the walls",
    SOLID: "inside solids",
    BACKDROP: "of far scenery",
}
_WEAK_AGENT = 0.8
_DECK = 40.0  # square metres; a roof this large could be an upper floor that lacks stairs


def show(terminal: Terminal, result: PlaytestResult) -> None:
    found, again = result.found, result.in_godot
    if result.by_player:
        show_outcome(terminal, result, result.by_player)
        return
    assert found
    where = "the twin" if result.engine == "twin" else "Godot"
    terminal.say(
        f"{result.success_rate:.1%} of {len(found.played):,} episodes reach their goal in {where}",
        f", and {again.arrived.mean():.1%} of {len(again):,} in Godot." if again else ".",
    )
    terminal.say(found.coverage["summary"])
    if goals := result.goals:
        terminal.say(
            f"Paths lead to {sum(goal['path_found'] for goal in goals)} of {len(goals)} marked goals."
        )
    for blame, heading in _HEADINGS.items():
        if own := [(n, finding) for n, finding in enumerate(result.findings, 1) if finding.blame == blame]:
            terminal.say()
            terminal.say(heading)
            terminal.show(_table(own, found.rules.level.view))
        elif blame == "level":
            terminal.say()
            terminal.say(("No faults found in the level.", "bold green"))
    terminal.say()
    for remark in (*wording.remarks(result), *_remarks(result)):
        terminal.say(remark)
    terminal.say("Report:    ", (short_path(result.report), "bold"))
    terminal.say("Heat maps: ", ", ".join(map(short_path, result.heat_maps)))
    terminal.say("Findings:  ", short_path(result.folder / FINDINGS_FILE))
    terminal.say("Model:     ", short_path(result.model))


def _table(numbered: list[tuple[int, LevelFinding]], view: View) -> Table:
    columns: dict[str, Callable[[LevelFinding], str]] = {
        "floor": lambda finding: str(finding.floor),
        "size": lambda finding: wording.size_of(finding, view),
        "Godot": lambda finding: _VERDICTS[finding.confirmed],
    }
    if view.is_2d:
        del columns["floor"]  # there is only one
    return finding_table(numbered, view, columns, _notes)


def _notes(finding: LevelFinding) -> tuple[str, str]:
    return counted(finding.episodes, "episode") if finding.episodes else "", "accepted" * bool(
        finding.accepted
    )


def _remarks(result: PlaytestResult) -> list[str]:
    found, remarks = result.found, []
    assert found
    reach, level = found.reach, found.rules.level
    if level.unfaithful:
        remarks.append(f"Paths follow the level as it loads, and it has {'; '.join(level.unfaithful)}.")
    if level.not_imitated:
        remarks.append(f"Paths know nothing of {'; nor of '.join(level.not_imitated)}.")
    if reach.origin == "floor":
        start = level.view.place(reach.grid.points[reach.starts[0]])
        remarks.append(f"With no anna_spawn or player, paths start from the main floor, at {start}.")
    if not found.rules.settings.tour and (len(level.spawns) or len(level.targets)):
        remarks.append(
            "The model played only its marked routes. Without --model, a pilot tours the whole level."
        )
    if result.success_rate < _WEAK_AGENT:
        remarks.append("The agent is weak here, which says little about the level. Try more --timesteps.")
    if found.passed_over:
        areas: Counter[str] = Counter()
        for each in found.passed_over:
            areas[each.reason] += round(each.area)
        parts = ", ".join(
            f"{area:,} {level.view.area_unit} {_PASSED_OVER[reason]}" for reason, area in areas.items()
        )
        remarks.append(f"Out of reach, but not counted: {parts}.")
    deck = level.view.area(1, _DECK**0.5)
    if tops := [each for each in found.passed_over if each.reason == TOP and each.area >= deck]:
        where = level.view.place(tops[0].position)
        remarks.append(f"If the top at {where} is meant to be reached, put an anna_target on it.")
    return remarks
