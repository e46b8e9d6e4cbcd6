import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from anna.commands.display import progress_display
from anna.commands.figures import duration, score_table, short_path
from anna.commands.options import SCENE_FLAGS, TRAINING_FLAGS, TrustModel, command
from anna.commands.terminal import Terminal
from anna.core.config import Request

if TYPE_CHECKING:
    from anna.training.verification import Verification


@command(*TRAINING_FLAGS, *SCENE_FLAGS)
def train(
    terminal: Terminal,
    request: Request,
    init_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start from this model's weights.")
    ] = None,
    run_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. Unset: a new one.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue --run-dir, or the latest matching run.")
    ] = False,
    trust_model: TrustModel = False,
) -> None:
    """Train a model on a scene. Ctrl-C saves it, and --resume goes on from there."""
    from anna.training.train import train

    result = train(
        request,
        init_model=init_model,
        trust_model=trust_model,
        run_dir=run_dir,
        resume=resume,
        listeners=[progress_display(terminal.err)],
    )
    terminal.report = result.to_json()
    if steps := result.timesteps - result.resumed_from:
        speed = f"{result.steps_per_second:,.0f} steps/s"
        terminal.say(f"Trained {steps:,} steps in {duration(result.seconds)} ({speed}).")
    if result.verification:
        _show_verification(terminal, result.verification)
    terminal.say("Model: ", (short_path(result.model), "bold"))
    terminal.say("Run:   ", short_path(result.run_dir))
    terminal.say("Next:  ", shlex.join(["anna", "eval", "--model", short_path(result.model)]))


def _show_verification(terminal: Terminal, verification: "Verification") -> None:
    stand_in, real, tuning = verification.stand_in, verification.real, verification.fine_tuning
    scores = {f"{stand_in.engine} (stand-in)": stand_in} if stand_in else {}
    if real and tuning and tuning.kept:
        scores |= {real.engine: tuning.before, f"{real.engine}, fine-tuned": real}
    elif real:
        scores[real.engine] = real
    if stand_in:
        terminal.show(score_table(f"{stand_in.episodes:,} episodes in", scores))
    if tuning:
        verdict = "" if tuning.kept else " It did not help, so the model stays as it was trained."
        terminal.say(f"Fine-tuned for {tuning.timesteps:,} steps in {duration(tuning.seconds)}.{verdict}")
    if real is None:
        terminal.say(
            ("The result is unverified. ", "bold yellow"),
            f"{verification.reason} {verification.mend}".strip(),
        )
