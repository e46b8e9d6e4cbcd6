"""Levels and paths, drawn from above."""
