"""Finding, starting and talking to Godot engines."""
