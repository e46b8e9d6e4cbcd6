"""Stable-Baselines3's algorithms and files."""
