from anna import Request
from anna.console.options import SCENE_FLAGS, command
from anna.console.terminal import Terminal, plain_table

_KEYS = ("scene", "bridge", "godot_bin", "character", "ignore", "target", "view", "profile")


@command(*(flag for flag in SCENE_FLAGS if flag.key in _KEYS))
def inspect(terminal: Terminal, request: Request) -> None:
    """Show what anna detects in a scene: its kind, its player and how that moves, and its objectives."""
    from anna.plugins.godot.inspecting.job import inspect_scene

    terminal.report = report = inspect_scene(request)
    table = plain_table("", "")
    for label, text in report["facts"].items():
        table.add_row(label, text)
    terminal.show(table)
