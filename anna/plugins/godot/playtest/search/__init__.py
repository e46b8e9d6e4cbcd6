"""Searches a level with the game's own player, and proves what it reached."""
