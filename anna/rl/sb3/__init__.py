"""Trains with Stable-Baselines3's algorithms, and reads and writes its model files."""
