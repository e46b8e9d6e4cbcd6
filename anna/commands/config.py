import json
from typing import Annotated

import typer

from anna.console.figures import short_path
from anna.console.options import EVALUATION_FLAGS, SCENE_FLAGS, STAGE_FLAGS, TRAINING_FLAGS, command
from anna.console.terminal import Terminal, plain_table
from anna.core.config import DEFAULT, Request


@command(*TRAINING_FLAGS, *STAGE_FLAGS, *EVALUATION_FLAGS, *SCENE_FLAGS)
def config(
    terminal: Terminal,
    request: Request,
    explain: Annotated[bool, typer.Option("--explain", help="Say what each setting does.")] = False,
    changed: Annotated[bool, typer.Option("--changed", help="Leave out the defaults.")] = False,
) -> None:
    """Show each setting that a run with these flags would have, and where it came from."""
    resolved = request.resolve()
    entries = {key: each for key, each in resolved.entries.items() if not changed or each.source != DEFAULT}
    file = request.file.path
    terminal.report = {"file": file, "settings": {key: vars(entry) for key, entry in entries.items()}}

    table = plain_table("setting", "value", "source", *(["help"] if explain else []))
    for key, entry in entries.items():
        value = "unset" if entry.value is None else json.dumps(entry.value, ensure_ascii=False)
        source = short_path(file) if file and entry.source == str(file) else entry.source
        style = None if entry.source == DEFAULT else "bold cyan"
        table.add_row(key, value, source, *([entry.help] if explain else []), style=style)
    terminal.show(table)
