"""Evaluating a game whose reset cannot be trusted to begin an episode."""

import numpy as np

from anna import Episodes, Policy, Scene
from anna.toolkit.playing import Tally, join_episodes


def whole_episodes(scene: Scene, policy: Policy, count: int, seed: int, max_steps: int | None) -> Episodes:
    """Only episodes that the policy played from their first step.

    Each agent has its share beforehand, since taking whichever end first would favour short ones.
    """
    rows = np.arange(scene.games)
    owed = count // scene.games + (rows < count % scene.games)
    is_whole = np.zeros(scene.games, bool)
    lengths = np.zeros(scene.games, int)
    tally, parts = Tally(scene.games, 1), []
    step, starts = scene.reset(seed), np.ones(scene.games, bool)
    while owed.any():
        step = scene.step(policy.act(step.obs, starts))
        tally.add(step)
        lengths += 1
        starts = step.ended
        counted = is_whole & (owed > 0) & (starts | (lengths == max_steps))
        if counted.any():
            parts.append(tally.finish(step, rows[counted]))
            owed -= counted
            is_whole &= ~counted  # what is left of one that was cut short is no episode
        if starts.any():
            tally.finish(step, rows[starts])
            is_whole |= starts
            lengths[starts] = 0
    return join_episodes(parts)
