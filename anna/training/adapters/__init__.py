"""Turns what a plugin's factory makes into anna's own scenes and learners."""
