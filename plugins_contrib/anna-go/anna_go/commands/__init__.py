"""`anna go`."""

import typer

from anna_go.commands.harden import harden, stop
from anna_go.commands.logs import export, replay
from anna_go.commands.serve import serve
from anna_go.labelling.command import label

app = typer.Typer(add_completion=False, rich_markup_mode="markdown")


@app.callback(invoke_without_command=True)
def _go(context: typer.Context) -> None:
    """Find where a Go player breaks, and label its games."""
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


for each in (harden, stop, serve, replay, export, label):
    app.command()(each)
