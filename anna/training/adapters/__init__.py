"""Turns what a plugin's factory makes into anna's own scenes and learners."""

from anna.training.adapters.learners import fits, make_learner
from anna.training.adapters.scenes import make_scene

__all__ = ["fits", "make_learner", "make_scene"]
