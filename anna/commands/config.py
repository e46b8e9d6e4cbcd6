import json
from typing import Annotated

import typer

from anna.console.figures import short_path
from anna.console.options import EVALUATION_FLAGS, SCENE_FLAGS, STAGE_FLAGS, TRAINING_FLAGS, command
from anna.console.terminal import Terminal, plain_table
from anna.core.config import DEFAULT, Entry, Request
from anna.sweeps.settings import SweepSettings, sweep_settings


@command(*TRAINING_FLAGS, *STAGE_FLAGS, *EVALUATION_FLAGS, *SCENE_FLAGS)
def config(
    terminal: Terminal,
    request: Request,
    explain: Annotated[bool, typer.Option("--explain", help="Say what each setting does.")] = False,
    changed: Annotated[bool, typer.Option("--changed", help="Leave out the defaults.")] = False,
) -> None:
    """Show each setting that a run with these flags would have, and where it came from."""
    config = request.resolve()
    if config.scene.starts_from and not config.run.init_model:
        from anna.training.courses.starts import choose_start

        config = choose_start(request, lambda each: [each.resolve()]).request.resolve()
    groups = {"settings": config.entries, "sweep": _sweep_entries(request)}
    file = request.file.path
    terminal.report = {"file": file}
    table = plain_table("setting", "value", "source", *(["help"] if explain else []))
    for group, entries in groups.items():
        shown = {key: each for key, each in entries.items() if not changed or each.source != DEFAULT}
        terminal.report[group] = {key: vars(entry) for key, entry in shown.items()}
        for key, entry in shown.items():
            value = "unset" if entry.value is None else json.dumps(entry.value, ensure_ascii=False)
            source = short_path(file) if file and entry.source == str(file) else entry.source
            style = None if entry.source == DEFAULT else "bold cyan"
            table.add_row(key, value, source, *([entry.help] if explain else []), style=style)
    terminal.show(table)


def _sweep_entries(request: Request) -> dict[str, Entry]:
    source, given = str(request.file.path), request.file.sweep
    values = sweep_settings([(source, given)]).model_dump() | {"space": given.get("space")}
    helps = {key: field.description or "" for key, field in SweepSettings.model_fields.items()}
    helps["space"] = "The settings to vary, and their values. Unset: those that the algorithm suggests."
    return {
        f"sweep.{key}": Entry(value, source if key in given else DEFAULT, helps[key])
        for key, value in values.items()
    }
