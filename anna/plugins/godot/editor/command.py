from pathlib import Path
from typing import Annotated

import typer

from anna import Request
from anna.console.options import SCENE_FLAGS, command
from anna.console.terminal import Terminal, plain_table
from anna.toolkit import shell_line


@command(*(flag for flag in SCENE_FLAGS if flag.key == "scene"))
def dock(
    terminal: Terminal,
    request: Request,
    editor: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The running editor, to use as the engine.")
    ] = None,
) -> None:
    """List the commands behind the buttons of the editor's dock. The dock runs this itself."""
    from anna.plugins.godot.editor.state import dock_state

    terminal.report = state = dock_state(request, editor)
    table = plain_table("button", "command")
    for name, action in state["actions"].items():
        table.add_row(name, shell_line(["anna", *action["arguments"]]) if action["arguments"] else "-")
    terminal.show(table)
