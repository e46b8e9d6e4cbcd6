"""Helpers for a plugin that plays episodes itself: baseline policies, episode totals and statistics."""

from anna.core.policies import RoutedPolicy
from anna.core.step import join_steps, opening_of
from anna.training.evaluation.baselines import ConstantPolicy, RandomPolicy
from anna.training.evaluation.episodes import play
from anna.training.evaluation.scores import falls_short, wilson_interval
from anna.training.evaluation.tracking import note_episodes
from anna.training.runs.restarts import with_restarts
from anna.training.runs.tally import Tally, join_episodes

__all__ = [
    "ConstantPolicy",
    "RandomPolicy",
    "RoutedPolicy",
    "Tally",
    "falls_short",
    "join_episodes",
    "join_steps",
    "note_episodes",
    "opening_of",
    "play",
    "wilson_interval",
    "with_restarts",
]
