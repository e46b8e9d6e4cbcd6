"""A playtest's result in words, for the terminal, the report, the dock and JUnit alike."""

from pathlib import Path

from anna.console.figures import counted, number, short_path
from anna.nav.levels.view import View
from anna.plugins.godot.playtest.findings import LevelFinding
from anna.plugins.godot.playtest.result import PlaytestResult
from anna.plugins.godot.playtest.search.outcome import rough_duration
from anna.toolkit import shell_line

_DOUBTS = ("not_reached", "agent_failed")


def headline(result: PlaytestResult) -> tuple[str, str]:
    """The verdict and its tone."""
    new, faults, objectives = "new " * result.has_baseline, len(result.new_faults), result.objectives
    missed = sum(not each.reached for each in objectives)
    words = f"The level has {counted(faults, f'{new}fault')}." if faults else f"No {new}faults were found."
    if missed:
        words += f" {missed} of {counted(len(objectives), 'objective')} {'were' if missed > 1 else 'was'}"
        words += " not reached."
    elif objectives:
        words += f" {'Every' if len(objectives) > 1 else 'The'} objective was reached."
    is_open = any(each.kind in _DOUBTS and not each.accepted for each in result.findings)
    if result.was_interrupted:
        words = f"The playtest was interrupted. {words}"
    return words, "fault" if faults else "doubt" if is_open or result.was_interrupted else "good"


def effort(result: PlaytestResult) -> str:
    if outcome := result.by_player:
        spent, who = outcome.effort, f"The level's own player, {outcome.player},"
        if spent.ended == "baseline":
            return f"{who} replayed {counted(spent.runs, 'tape')} of the baseline in {spent.seconds:.1f} s."
        return (
            f"{who} played {counted(spent.runs, 'run')} in {rough_duration(spent.seconds)}, "
            f"which is {rough_duration(spent.played_seconds)} of play.{outcome.ending}"
        )
    if not (found := result.found):
        return "Nothing was played."
    where, again = "anna's simulation" if result.engine == "twin" else "Godot", result.in_godot
    return (
        f"The pilot played. {result.success_rate:.1%} of {len(found.played):,} episodes reach their goal in "
        f"{where}{f', and {again.arrived.mean():.1%} of {len(again):,} in Godot' if again else ''}. "
        f"{found.coverage['summary']}"
    )


def remarks(result: PlaytestResult) -> list[str]:
    """What limits the verdict."""
    said = []
    if outcome := result.by_player:
        said += outcome.remarks
        if not outcome.objectives:
            said.append("The level has nothing that the player sets off. Name its goals with --target.")
        if not outcome.is_steady:
            said.append(
                "The game does not repeat itself exactly, as when it calls randomize(). Its tapes steer back "
                "to their course, and are marked as unsteady: a replay may miss."
            )
    if result.without_player:
        said.append(f"The pilot played, since the level's own player could not. {result.without_player}")
    if result.not_replayed:
        said.append(f"Nothing was replayed in Godot, since {result.not_replayed}.")
    if accepted := sum(bool(each.accepted) for each in result.findings):
        said.append(f"The baseline accepts {counted(accepted, 'finding')}.")
    return said


def size_of(finding: LevelFinding, view: View) -> str:
    sizes = (view.area_unit, finding.area), (view.unit, finding.length)
    return ", ".join(f"{number(size)} {unit}" for unit, size in sizes if size)


def replay_command(tape: Path) -> str:
    path = short_path(tape)
    return shell_line(["anna", "replay", f"./{path}" if path.startswith("-") else path, "--watch"])
