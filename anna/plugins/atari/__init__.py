"""Atari games, as `atari:GAME`."""
