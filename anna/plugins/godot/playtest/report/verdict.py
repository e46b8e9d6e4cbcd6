"""The top of the page, in words: the verdict, the effort behind it, and what limits it."""

from anna.plugins.godot.playtest.result import PlaytestResult

_MISSES = ("not_reached", "agent_failed")


def headline(result: PlaytestResult) -> tuple[str, str]:
    """The verdict and its tone."""
    new, faults, objectives = "new " * result.has_baseline, len(result.new_faults), result.objectives
    missed = sum(not each.reached for each in objectives)
    words = f"The level has {_some(faults, f'{new}fault')}." if faults else f"No {new}faults were found."
    if missed:
        words += f" {missed} of {_some(len(objectives), 'objective')} {'were' if missed > 1 else 'was'}"
        words += " not reached."
    elif objectives:
        words += f" {'Every' if len(objectives) > 1 else 'The'} objective was reached."
    is_open = any(each.kind in _MISSES and not each.accepted for each in result.findings)
    if result.was_interrupted:
        words = f"The playtest was interrupted. {words}"
    return words, "fault" if faults else "doubt" if is_open or result.was_interrupted else "good"


def effort(result: PlaytestResult) -> str:
    if outcome := result.by_player:
        spent, who = outcome.effort, f"The level's own player, {outcome.player},"
        if spent.ended == "baseline":
            return f"{who} replayed {_some(spent.runs, 'tape')} of the baseline in {spent.seconds:.1f} s."
        return (
            f"{who} played {_some(spent.runs, 'run')} in {_duration(spent.seconds)}, "
            f"which is {_duration(spent.played_seconds)} of play.{outcome.ending}"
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
    said = []
    if outcome := result.by_player:
        said += outcome.remarks
        if not outcome.objectives:
            said.append("The level has nothing that the player sets off. Name its goals with --target.")
        if not outcome.is_steady:
            said.append("The game does not repeat itself exactly, so a replay may miss.")
    if result.without_player:
        said.append(f"The level's own player could not play. {result.without_player}")
    if result.not_replayed:
        said.append(f"Nothing was replayed in Godot, since {result.not_replayed}.")
    if accepted := sum(bool(each.accepted) for each in result.findings):
        said.append(f"The baseline accepts {_some(accepted, 'finding')}.")
    return said


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"
