from pathlib import Path
from typing import Annotated

import typer

from anna.console.figures import short_path
from anna.console.options import EVALUATION_FLAGS, SCENE_FLAGS, TrustModel, command, for_model
from anna.console.terminal import Terminal
from anna.core.config import Request
from anna.core.registry import Registry

_MAX_FILES_LISTED = 2  # for an export with more files, only the folder is printed
_KEYS = ("sample_actions", "scene", "seed", "cpu_threads", "profile")


def _formats(incomplete: str) -> list[str]:
    return [name for name in Registry().exporters.claims if name.startswith(incomplete)]


@command(*(flag for flag in for_model(*EVALUATION_FLAGS, *SCENE_FLAGS) if flag.key in _KEYS))
def export(
    terminal: Terminal,
    request: Request,
    model: Annotated[Path, typer.Option(metavar="FILE", help="The model, a checkpoint, or pretrained.")],
    name: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="NAME",
            help="The format, such as gdscript or onnx. `anna plugins` lists all formats.",
            autocompletion=_formats,
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="The file or the folder to write. Unset: agents/exports/MODEL."),
    ] = None,
    layout: Annotated[
        str | None, typer.Option(metavar="NAME", help="A variant of the format, such as plain for onnx.")
    ] = None,
    difficulty: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, metavar="SHARE", help="After self-play, export a past self: 0 is the weakest."
        ),
    ] = None,
    trust_model: TrustModel = False,
) -> None:
    """Export a model for use in a game, after checking that the export acts as the model does."""
    from anna.training.models.exporting import export

    out = out or request.file.beside("agents/exports") / model.stem
    result = export(request, model, name, out, layout=layout, difficulty=difficulty, trust_model=trust_model)
    terminal.report = result.to_json()
    for check in result.checks:
        ties = f" ({check.ties:,} ties aside)" if check.ties else ""
        cost = f", at {check.seconds_per_decision * 1000:.2g} ms each" if check.seconds_per_decision else ""
        terminal.say(
            f"In {check.target} {check.policy or 'it'} takes Python's action "
            f"on {check.same:,} of {check.observations:,} "
            f"{'recorded' if result.recorded_on else 'random'} observations{ties}{cost}."
        )
    if result.unchecked:
        which = "Part of the export" if result.checks else "The export"
        terminal.say((f"{which} could not be checked. ", "bold yellow"), result.unchecked)
    if len(result.files) > _MAX_FILES_LISTED:
        places = {result.out if file.is_relative_to(result.out) else file.parent for file in result.files}
        shown = ", ".join(map(short_path, sorted(places)))
        terminal.say("Wrote: ", (shown, "bold"), f" ({len(result.files)} files)")
    else:
        terminal.say("Wrote: ", (", ".join(map(short_path, result.files)), "bold"))
    if result.usage:
        terminal.say("Next:  ", result.usage)
