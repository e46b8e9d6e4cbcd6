"""Prints in the terminal what the level's own player did in a playtest."""

from operator import attrgetter

from anna.console.figures import short_path
from anna.console.terminal import Terminal
from anna.nav.levels.actors import some_of
from anna.plugins.godot.playtest import wording
from anna.plugins.godot.playtest.finding_table import finding_table
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.folder import FINDINGS_FILE
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.search.outcome import Outcome


def show_outcome(terminal: Terminal, result: PlaytestResult, outcome: Outcome) -> None:
    terminal.say(wording.effort(result))
    if outcome.objectives:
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
            terminal.show(finding_table(own, outcome.view, {"evidence": attrgetter("evidence")}, _causes))
            terminal.say()
    for remark in wording.remarks(result):
        terminal.say(remark)
    if outcome.hazards and outcome.effort.ended != "baseline":
        terminal.say(f"Taken for hazards: {some_of(outcome.hazards)}. --target makes one an objective.")
    terminal.say("Report:   ", (short_path(result.report), "bold"))
    terminal.say("Findings: ", short_path(result.folder / FINDINGS_FILE))
    if tape := next((each.tape_file for each in result.new_faults if each.tape_file), outcome.tour_file):
        terminal.say("Watch:    ", wording.replay_command(tape))


def _show_objectives(terminal: Terminal, outcome: Outcome) -> None:
    terminal.say()
    terminal.say(("Objectives reached", "bold"))
    width = max(map(len, outcome.tally))
    for kind, (reached, count) in outcome.tally.items():
        terminal.say(f"{kind:{width}} ", (f"{reached} of {count}", "green" if reached == count else "yellow"))
    if (tour := outcome.tour) and len(outcome.objectives) > 1:
        share = "all" if len(tour.reaches) == len(outcome.objectives) else f"{len(tour.reaches)} of"
        terminal.say(f"One tape takes {share} {len(outcome.objectives)} in {tour.seconds:,.0f} s.")


def _causes(finding: LevelFinding) -> list[str]:
    return [f"after {node}" for node in finding.nodes if node != finding.name]
