"""Tapes: recorded input for a game's own player, and the running game that plays them."""
