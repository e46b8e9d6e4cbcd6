from pathlib import Path
from typing import Annotated

import typer

from anna.console.figures import counted, short_path
from anna.console.options import EVALUATION_FLAGS, SCENE_FLAGS, TrustModel, command
from anna.console.terminal import Terminal
from anna.core.config import Request

_PLAYERS = {"person": "a person's play", "script": "scripted play", "model": "a model's play"}


@command(*(flag for flag in EVALUATION_FLAGS if flag.key != "episodes"), *SCENE_FLAGS)
def record(
    terminal: Terminal,
    request: Request,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The recording. If it exists, play is added to it.")
    ],
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record this model, not a person.")
    ] = None,
    scripted: Annotated[
        bool, typer.Option("--scripted", help="Record the agent's scripted_action(), not a person.")
    ] = False,
    episodes: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Stop after this many.", show_default="10, or until the person stops"
        ),
    ] = None,
    trust_model: TrustModel = False,
) -> None:
    """Record yourself playing an agent, for `anna train --demos` to learn from."""
    from anna.training.demos.recording import record

    result = record(request, out, model=model, scripted=scripted, episodes=episodes, trust_model=trust_model)
    terminal.report = result.to_json()
    if not result.steps:
        terminal.say("Nothing was played, so nothing was written.")
        return
    succeeded = "" if result.succeeded is None else f", of which {result.succeeded:,} succeeded"
    played = f"{counted(result.steps, 'step')} of {_PLAYERS[result.played_by]}"
    terminal.say(f"Recorded {played}: {counted(result.episodes, 'whole episode')}{succeeded}.")
    earlier = f" (after {counted(result.earlier_episodes, 'earlier episode')})" * bool(
        result.earlier_episodes
    )
    terminal.say("Wrote: ", (short_path(result.out), "bold"), earlier)
    terminal.say("Next:  give it to `anna train` with --demos.")
