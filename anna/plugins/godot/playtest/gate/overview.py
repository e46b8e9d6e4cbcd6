"""Prints a whole call: each level as it ends, then a line for each, and the baseline that was written."""

from collections.abc import Mapping

from rich.text import Text

from anna import GateError, InterruptError
from anna.console.display import progress_display
from anna.console.figures import counted, short_path
from anna.console.terminal import Terminal, plain_table
from anna.plugins.godot.playtest.gate.batch import Batch
from anna.plugins.godot.playtest.gate.levels import Wanted
from anna.plugins.godot.playtest.gate.record import LevelRecord
from anna.plugins.godot.playtest.gate.verdict import Verdict
from anna.plugins.godot.playtest.summary import show
from anna.toolkit import shell_line


def play_and_show(terminal: Terminal, batch: Batch, level: Wanted) -> None:
    if batch.has_several:
        terminal.say((level.key, "bold underline"))
    verdict = batch.test(level, [progress_display(terminal.err)])
    terminal.report = batch.to_json()
    if verdict.result:
        show(terminal, verdict.result)
    if batch.has_several:
        if verdict.error and not batch.was_interrupted:
            terminal.print_error(verdict.error)
        terminal.say()


def show_levels(terminal: Terminal, batch: Batch) -> None:
    table = plain_table("level", "played by", "reached", "faults", "time", "verdict")
    for verdict in batch.verdicts:
        figures = [""] * 3
        if result := verdict.result:
            reached = f"{sum(each.reached for each in result.objectives)} of {len(result.objectives)}"
            figures = [
                result.played_by,
                reached if result.by_player else f"{result.success_rate:.0%}",
                f"{len(result.faults)}{f' ({len(result.new_faults)} new)' * result.has_baseline}",
            ]
        table.add_row(Text(verdict.level.key), *figures, f"{verdict.seconds:.0f} s", _word(verdict, batch))
    for level in batch.levels[len(batch.verdicts) :]:
        table.add_row(Text(level.key), *[""] * 4, "not started")
    terminal.show(table)


def show_accepted(terminal: Terminal, batch: Batch, records: Mapping[str, LevelRecord]) -> None:
    tapes = counted(sum(len(each.tapes) for each in records.values()), "tape")
    findings = counted(sum(len(each.accepted) for each in records.values()), "accepted finding")
    path = short_path(batch.baseline)
    terminal.say()
    terminal.say("Wrote ", (path, "bold"), f": {tapes} and {findings} of {counted(len(records), 'level')}.")
    terminal.say("Commit it, and check with: ", shell_line(["anna", "playtest", "--baseline", path]))


def _word(verdict: Verdict, batch: Batch) -> Text:
    if isinstance(verdict.error, InterruptError):
        return Text("interrupted", "yellow")
    if verdict.error:
        return Text("failed" if isinstance(verdict.error, GateError) else "error", "bold red")
    if batch.gate.accept:
        return Text("played" if batch.was_interrupted else "accepted")
    has_faults = verdict.result and verdict.result.new_faults
    return Text("has faults", "yellow") if has_faults else Text("passed", "green")
