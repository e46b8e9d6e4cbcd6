"""Gradient updates, optimisers and target networks."""
