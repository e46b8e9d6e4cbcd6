from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from anna.console.figures import counted, headline_table, number, score_table, short_path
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
    watch: Annotated[bool, typer.Option("--watch", help="Play in a window until Ctrl-C.")] = False,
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
    from anna.training.evaluation.evaluate import evaluate

    result = evaluate(
        request,
        model,
        trust_model=trust_model,
        baselines=baselines,
        picture=picture,
        video=video,
        usual_picture=True,
    )
    terminal.report = result.to_json()
    manner = "sampled" if result.sample_actions else "greedy"
    names = {name: name.replace("_", " ") for name in result.baselines}
    if result.constant_action is not None:
        names["constant"] = f"constant {result.constant_action}"[:40]
    scores = {f"model ({manner})": result, **{names[name]: score for name, score in result.baselines.items()}}
    played = counted(result.episodes, "episode")
    terminal.say(f"{short_path(result.model)} on {result.scene} ({result.engine}), {played}")
    terminal.show(score_table("policy", scores))
    if result.baselines and result.constant_action is None and result.headline_metrics:
        terminal.say()
        terminal.show(headline_table("policy", scores))
    elif result.metrics:
        terminal.say(
            "Model's means: ", ", ".join(f"{name} {number(mean)}" for name, mean in result.metrics.items())
        )
    if result.coverage:
        terminal.say(result.coverage["summary"])
    for name, reason in result.baselines_left_out.items():
        terminal.say(f"Left out {name.replace('_', ' ')}: {reason}")
    for label, path in (("Picture: ", result.picture), ("Video: ", result.video)):
        if path:
            terminal.say(label, (short_path(path), "bold"))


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
