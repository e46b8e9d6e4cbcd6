"""Prints in the terminal what the level's own player did in a playtest."""

from collections import Counter

from rich.table import Table
from rich.text import Text

from anna.console.figures import short_path
from anna.console.terminal import Terminal, plain_table
from anna.nav.levels.actors import some_of
from anna.nav.levels.view import View
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.folder import FINDINGS_FILE
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.search.outcome import Outcome
from anna.toolkit import shell_line

_MOST_OF_A_KIND = 8


def show_outcome(terminal: Terminal, result: PlaytestResult, outcome: Outcome) -> None:
    terminal.say(_effort(outcome))
    _show_objectives(terminal, outcome)
    numbered = list(enumerate(result.findings, 1))
    groups = {
        (f"{'New faults' if result.has_baseline else 'Faults'} of the level", "bold red"): [
            (n, each) for n, each in numbered if each.is_fault and not each.accepted
        ],
        ("Not reached, though they may be reachable", "bold yellow"): [
            (n, each) for n, each in numbered if each.kind == "not_reached" and not each.accepted
        ],
        ("Only the geometry suspects these, so they fail nothing", "bold"): [
            (n, each) for n, each in numbered if each.blame == "level" and not each.is_fault
        ],
    }
    terminal.say()
    if not result.new_faults:
        terminal.say((f"No {'new ' * result.has_baseline}faults found in the level.", "bold green"))
        terminal.say()
    for heading, own in groups.items():
        if own:
            terminal.say(heading)
            terminal.show(_table(own, outcome.view))
            terminal.say()
    for remark in _remarks(result, outcome):
        terminal.say(remark)
    terminal.say("Report:   ", (short_path(result.report), "bold"))
    terminal.say("Findings: ", short_path(result.folder / FINDINGS_FILE))
    if tape := next((each.tape_file for each in result.new_faults if each.tape_file), outcome.tour_file):
        terminal.say("Watch:    ", shell_line(["anna", "replay", short_path(tape), "--watch"]))


def _effort(outcome: Outcome) -> str:
    effort = outcome.effort
    if effort.ended == "baseline":
        tapes = "tape" if effort.runs == 1 else f"{effort.runs} tapes"
        return f"{outcome.player} replayed the baseline's {tapes} in {effort.seconds:.1f} s."
    return (
        f"{outcome.player} played {effort.runs:,} runs in {effort.seconds:.0f} s, "
        f"which is {effort.played_seconds / 60:,.0f} min of play.{outcome.ending}"
    )


def _show_objectives(terminal: Terminal, outcome: Outcome) -> None:
    terminal.say()
    if not outcome.objectives:
        terminal.say("The level has nothing that the player sets off. Name its goals with --target.")
        return
    terminal.say(("Objectives reached", "bold"))
    width = max(map(len, outcome.tally))
    for kind, (reached, count) in outcome.tally.items():
        terminal.say(f"{kind:{width}} ", (f"{reached} of {count}", "green" if reached == count else "yellow"))
    if (tour := outcome.tour) and len(outcome.objectives) > 1:
        share = "all" if len(tour.reaches) == len(outcome.objectives) else f"{len(tour.reaches)} of"
        terminal.say(f"One tape takes {share} {len(outcome.objectives)} in {tour.seconds:,.0f} s.")


def _table(numbered: list[tuple[int, LevelFinding]], view: View) -> Table:
    table = plain_table("#", "what", "x, y" if view.is_2d else "x, y, z", "evidence", "")
    for column in table.columns[:-1]:
        column.no_wrap = True
    seen: Counter[str] = Counter()
    for number, finding in numbered:
        seen[finding.label] += 1
        if seen[finding.label] <= _MOST_OF_A_KIND:
            after = [f"after {node}" for node in finding.nodes if node != finding.name]
            words = Text("; ".join(filter(None, (finding.name, finding.detail, *after))))
            table.add_row(
                str(number), finding.label, view.place(finding.position)[1:-1], finding.evidence, words
            )
    for label, count in seen.items():
        if count > _MOST_OF_A_KIND:
            table.add_row("", label, f"{count - _MOST_OF_A_KIND} more", "", "in the report")
    return table


def _remarks(result: PlaytestResult, outcome: Outcome) -> list[str]:
    remarks = list(outcome.remarks)
    if accepted := sum(bool(each.accepted) for each in result.findings):
        remarks.append(f"The baseline accepts {accepted} finding{'s' * (accepted > 1)}.")
    if outcome.hazards and outcome.effort.ended != "baseline":
        remarks.append(f"Taken for hazards: {some_of(outcome.hazards)}. --target makes one an objective.")
    if not outcome.is_steady:
        remarks.append(
            "The game does not repeat itself exactly, as when it calls randomize(). Its tapes steer back to "
            "their course, and are marked as unsteady: a replay may miss."
        )
    return remarks
