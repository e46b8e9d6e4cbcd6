"""The dock for Godot's editor: its scripts in addon/, and the command that tells it what to offer."""

from pathlib import Path

ADDON = Path(__file__).absolute().parent / "addon"
FOLDER = "res://addons/anna_editor"
OLDEST_GODOT = (4, 4)  # the first whose pipes can be read without waiting
