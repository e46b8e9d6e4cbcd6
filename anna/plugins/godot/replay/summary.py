"""Prints a replay's result in the terminal."""

from anna.console.figures import short_path
from anna.console.terminal import Terminal
from anna.godot.tapes.session import CRASH, FREEZE, LEFT, QUIT
from anna.nav.levels.actors import some_of
from anna.plugins.godot.replay.result import ReplayResult

_MOST_ERRORS = 8
_ENDINGS = {
    "": "The tape ran out",
    "reloaded": "The level started again",
    "gone": "The player was gone",
    "paused": "The game stayed paused",
    LEFT: "The game left for {}",
    QUIT: "The game quit",
    CRASH: "The game crashed",
    FREEZE: "The game froze",
}


def show(terminal: Terminal, result: ReplayResult) -> None:
    replay, tape, run = result.replay, result.replay.tape, result.replay.run
    view, reached = tape.seen_as, result.reached
    if tape.reaches:
        count = (
            f"Reached {len(reached)} of {len(tape.reaches)}",
            "yellow" if replay.missed else "bold green",
        )
        terminal.say(count, f": {some_of(reached)}." if reached else ".")
    where = "" if result.position is None else f", with the player at {view.place(result.position)}"
    ending = "The window closed" if result.was_closed else _ENDINGS[run.end].format(run.successor)
    terminal.say(f"{ending} after {result.seconds:.1f} s{where}.")
    if (departure := result.departure) is not None and not (result.happened_again and run.end):
        terminal.say(f"The player left the tape's course after {view.place(departure)}.")
    for error in list(run.errors)[:_MOST_ERRORS]:
        terminal.say(("Script error", "bold red"), f" at {error.place or 'an unknown line'}: {error.message}")
    if tape.shows and (result.happened_again or not result.was_closed):
        terminal.say(_of_finding(result))
    if not tape.steady:
        tries = "once" if result.tries == 1 else f"{result.tries} times"
        terminal.say(f"The tape is unsteady, since the game does not repeat itself. It was played {tries}.")
    if result.video:
        terminal.say("Video: ", (short_path(result.video), "bold"))


def _of_finding(result: ReplayResult) -> str:
    kind, _, name = result.replay.tape.shows.partition(" ")
    what = f"The tape shows a finding, {kind.replace('_', ' ')}{f' ({name})' if name else ''}"
    if result.happened_again is None and kind == "script_error":
        return f"{what}. That script has an error again, but anna cannot tell whether it is the same one."
    if result.happened_again is None:
        return f"{what}, and the player took {'the same' if result.replay.is_exact else 'another'} course."
    return f"{what}, and that {'happened' if result.happened_again else 'did not happen'} again."
