from pathlib import Path
from typing import Annotated

import typer

from anna import Request
from anna.console.figures import counted, short_path
from anna.console.flags import Flag
from anna.console.options import command
from anna.console.terminal import Terminal
from anna.toolkit import shell_line

_FLAGS = (
    Flag(
        "scene", "Body", "SCENE", help="Make the levels for this level's player.", default="the stock pilot"
    ),
    Flag("godot_bin", "Settings", "FILE"),
    Flag("cpu_threads", "Settings"),
)


@command(*_FLAGS)
def generate(
    terminal: Terminal,
    request: Request,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="For the scenes. Outside a project, it becomes one.")
    ],
    count: Annotated[int, typer.Option(metavar="N", min=1, max=2000, help="Levels to write.")] = 5,
    first: Annotated[
        int, typer.Option(metavar="N", min=0, max=10**12, help="The first level's number, which is its seed.")
    ] = 0,
    random_bodies: Annotated[
        bool,
        typer.Option("--random-bodies", help="Make each level for another body.", rich_help_panel="Body"),
    ] = False,
) -> None:
    """Write random levels as Godot scenes."""
    from anna.plugins.godot.generated.job import write_levels

    made = write_levels(request, out.expanduser(), range(first, first + count), random_bodies=random_bodies)
    terminal.report = made.to_json()
    if made.is_new:
        terminal.say(f"Made a project for Godot {made.project.major} in {short_path(made.project.root)}.")
    terminal.say(f"{counted(len(made.levels), 'level')} in {short_path(out.expanduser().absolute())}:")
    for level in made.levels:
        terminal.say(
            f"  {level.file.name}: {level.change}", f", for a body that {level.body}" * random_bodies
        )
    if not random_bodies:
        terminal.say(f"They are for a body that {made.levels[0].body}.")
    scene = made.levels[0].file
    also = ["--also", str(Path(short_path(scene.parent), "*.tscn"))] * (len(made.levels) > 1)
    terminal.say("Next:  ", shell_line(["anna", "train", "--scene", short_path(scene), *also]))
