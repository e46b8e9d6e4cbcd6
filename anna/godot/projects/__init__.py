"""Reading a Godot project's files, with no engine."""
