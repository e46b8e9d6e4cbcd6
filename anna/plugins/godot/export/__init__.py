"""The `gdscript` export format: a policy and a node that runs it, as scripts for unmodified Godot."""
