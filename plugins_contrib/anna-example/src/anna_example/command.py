"""The command. `@command` hands it the terminal, and gives it --json."""

from pathlib import Path
from typing import Annotated

import typer
from gymnasium.spaces import Discrete

import anna
from anna.console.options import command
from anna.console.terminal import Terminal
from anna_example.scene import RIGHT


@command()
def choices(
    terminal: Terminal,
    model: Annotated[Path, typer.Option(metavar="FILE", help="A model trained in the corridor.")],
) -> None:
    """Show which way a model walks from each cell of the corridor."""
    agent = anna.load(model, sample_actions=False)
    cells = agent.observation_space
    if not isinstance(cells, Discrete):
        raise anna.InputError(
            f"{model} was not trained in the corridor.",
            "Train one with: anna train --scene example",
        )
    ways = ["right" if agent.predict(cell) == RIGHT else "left" for cell in range(cells.n - 1)]
    terminal.report = {"choices": ways}
    terminal.say(" ".join(">" if way == "right" else "<" for way in ways), (" goal", "bold"))
