from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from anna.console.evaluation import show_first_score, show_interrupted, show_scores
from anna.console.figures import number
from anna.console.options import EVALUATION_FLAGS, SCENE_FLAGS, TrustModel, command, for_model
from anna.console.terminal import Terminal
from anna.core.config import Request
from anna.core.errors import InputError


@command(*for_model(*EVALUATION_FLAGS, *SCENE_FLAGS))
def evaluate(
    terminal: Terminal,
    request: Request,
    model: Annotated[
        Path, typer.Option(metavar="PATH", help="A model, checkpoint, run folder or export, or pretrained.")
    ],
    baselines: Annotated[
        bool, typer.Option(help="Also play the scene's baselines, or random and constant actions.")
    ] = True,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the episodes: .png or .gif.")
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record the play: .mp4, .webm or .gif.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Play in a window, until you close it.")] = False,
    trust_model: TrustModel = False,
) -> None:
    """Score a model on episodes that training never saw."""
    if watch and (picture or video):
        drawn = "--picture" if picture else "--video"
        raise InputError(
            f"--watch never ends, so it cannot finish a {drawn}.", "Use only one of the two flags."
        )
    if watch:
        _watch(terminal, request, model, trust_model)
        return
    from anna.training.evaluation.evaluate import EvalInterrupt, results

    playing = results(
        request,
        model,
        trust_model=trust_model,
        baselines=baselines,
        picture=picture,
        video=video,
        usual_picture=True,
    )
    result = None
    try:
        with closing(playing):
            for latest in playing:
                terminal.report = latest.to_json() | {"partial": True}
                earlier, result = result, latest
                if earlier is None:
                    show_first_score(terminal, result, more_follows=baselines)
    except EvalInterrupt as interrupt:
        show_interrupted(terminal, interrupt)
        raise
    finally:
        if result:  # also if a baseline fails or is interrupted
            show_scores(terminal, result)
    terminal.report["partial"] = False


def _watch(terminal: Terminal, request: Request, model: Path, trust_model: bool) -> None:
    from anna.training.evaluation.evaluate import watch

    with closing(watch(request, model, trust_model=trust_model)) as episodes:
        for count, score in enumerate(episodes, 1):
            terminal.report = {"engine": score.engine, "episodes": count}
            outcome = "" if score.success_rate is None else ", success" if score.success_rate else ", failure"
            terminal.say(
                f"Episode {count}: {score.mean_length:,.0f} steps, return {number(score.mean_return)}",
                outcome,
            )
