"""Measuring how a level's own player moves and what its areas do, by controlling that player in Godot."""
