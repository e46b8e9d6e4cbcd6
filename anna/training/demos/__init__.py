"""Recordings of play: making them, their file, and fitting them to a scene."""
