"""Pathfinding: mapping where a character can go in a level, and the routes to its goals."""
