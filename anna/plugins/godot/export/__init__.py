"""The `gdscript` format: a policy, and a node that acts on it, for stock Godot."""
